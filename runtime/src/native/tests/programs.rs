//! Whole programs whose stack, threads or crashes are the point.

use crate::native::Program;
use trilane_codegen::{Architecture, Options, compile};

const LAYOUT: &str = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// Runs `text` on the smallest stack, and gives its exit status.
fn run(text: &str, optimize: bool) -> i32 {
    let mut module = trilane_ir::parse("test.ll", text, LAYOUT).unwrap();
    let mut options = Options::new(Architecture::X86);
    (options.optimize, options.verify) = (optimize, true);
    let object = compile(&mut module, &options).unwrap().object.unwrap();
    Program::load(&[object]).unwrap().run(&[], 0).unwrap()
}

fn expect_status(text: &str, status: i32) {
    assert_eq!([false, true].map(|optimize| run(text, optimize)), [status; 2]);
}

#[test]
fn a_million_tail_calls_take_no_stack() {
    expect_status(include_str!("tail_calls.ll"), 0);
}

#[test]
fn each_thread_has_its_own_variables() {
    let text = "
        @first = constant i32 40
        @control = global { i64, i64, i64, ptr } { i64 4, i64 256, i64 0, ptr @first }
        declare ptr @__emutls_get_address(ptr)
        declare i32 @pthread_create(ptr, ptr, ptr, ptr)
        declare i32 @pthread_join(i64, ptr)
        define i64 @count(ptr %unused) {
          %own = call ptr @__emutls_get_address(ptr @control)
          %old = load i32, ptr %own
          %new = add i32 %old, 1
          store i32 %new, ptr %own
          %address = ptrtoint ptr %own to i64
          %misalignment = and i64 %address, 255
          %wide = zext i32 %new to i64
          %result = add i64 %wide, %misalignment
          ret i64 %result
        }
        define i32 @main() {
          %slot = alloca i64
          call i64 @count(ptr null)
          call i32 @pthread_create(ptr %slot, ptr null, ptr @count, ptr null)
          %thread = load i64, ptr %slot
          call i32 @pthread_join(i64 %thread, ptr %slot)
          %theirs = load i64, ptr %slot
          %ours = call i64 @count(ptr null)
          %product = mul i64 %ours, %theirs
          %status = trunc i64 %product to i32
          ret i32 %status
        }";
    expect_status(text, 42 * 41);
}

#[test]
fn a_crash_names_its_cause_and_function() {
    const CHILD: &str = "TRILANE_TEST_CRASH";
    if let Ok(body) = std::env::var(CHILD) {
        let text = format!(
            "@zero = global i64 0
             declare i64 @strlen(ptr)
             declare void @abort()
             define i64 @culprit(i64 %zero, ptr %null) noinline {{
               %x = {body}
               store volatile i64 %x, ptr @zero
               ret i64 %x
             }}
             define i64 @main() {{
               %zero = load volatile i64, ptr @zero
               %null = inttoptr i64 %zero to ptr
               %status = call i64 @culprit(i64 %zero, ptr %null)
               ret i64 %status
             }}"
        );
        run(&text, true);
        return;
    }
    let crashes = [
        ("load i64, ptr %null", "invalid memory access at address 0x0 in culprit+", 139),
        ("sdiv i64 7, %zero", "division by zero or overflow in culprit+", 136),
        ("call i64 @culprit(i64 0, ptr null)", "stack overflow in culprit+", 139),
        ("call i64 @strlen(ptr %null)", "at address 0x0 in a call from culprit\n", 139),
        ("call i64 %null()", "at address 0x0 in a call from culprit\n", 139),
        ("call i64 @abort()", "abort in a call from culprit\n", 134),
    ];
    for (body, expected, status) in crashes {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.arg("a_crash_names").env(CHILD, body).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.starts_with("error: ") && message.contains(expected), "{body}: {message}");
        assert_eq!(output.status.code(), Some(status));
    }
}
