//! What the spellings of different releases and front ends come to.

use trilane_ir::{Definition, header};

use crate::parse;

fn printed(text: &str) -> String {
    parse(text).unwrap().to_string()
}

#[test]
fn typed_and_opaque_pointers_give_the_same_module() {
    let typed = "%list = type { i8, %list*, void (%list)* }
        define i8* @f(%list* byval align 16 %l, i32 addrspace(3)* %p, i32 (i8*, ...)** %q) {
          %next = getelementptr inbounds %list, %list* %l, i64 1, i32 1
          ret i8* null
        }";
    let opaque = "%list = type { i8, ptr, ptr }
        define ptr @f(ptr byval(%list) align 16 %l, ptr addrspace(3) %p, ptr %q) {
          %next = getelementptr inbounds nuw i8, ptr %l, i64 32
          ret ptr null
        }";
    assert_eq!(printed(typed), printed(opaque));
}

#[test]
fn old_and_new_intrinsics_give_the_same_module() {
    let function = |mask_load, reduce| {
        printed(&format!(
            "define i32 @f(ptr %p, <4 x i1> %m) {{
               %v = call <4 x i32> @llvm.masked.load.v4i32.p0({mask_load}, <4 x i1> %m, <4 x i32> undef)
               %s = call i32 @llvm.{reduce}.add.v4i32(<4 x i32> %v)
               ret i32 %s
             }}"
        ))
    };
    let old = function("ptr %p, i32 8", "experimental.vector.reduce");
    assert_eq!(old, function("ptr align 8 captures(none) %p", "vector.reduce"));
}

#[test]
fn old_and_new_float_literals_give_the_same_module() {
    let module = |single, double, long| {
        printed(&format!(
            "@long = global x86_fp80 {long}
             declare void @take(float, double)
             define void @f() {{
               call void @take(float noundef {single}, double {double})
               ret void
             }}"
        ))
    };
    let old = module("0x7FF0000000000000", "0x400921FB54442D18", "0xK3FFFC000000000000000");
    assert_eq!(old, module("+inf", "f0x400921FB54442D18", "1.500000e+00"));
    let old = module("0x3FB99999A0000000", "0xFFF0000000000005", "0xK7FFFC000000000000000");
    assert_eq!(old, module("1.000000e-01", "-snan(0x5)", "+qnan"));
    assert!(parse("@short = global i16 1.5").is_err());
}

#[test]
fn what_is_initialised_from_outside_is_no_constant() {
    let variable = |kind| printed(&format!("@table = {kind} [4 x i32] zeroinitializer"));
    assert_eq!(
        variable("externally_initialized constant"),
        variable("externally_initialized global")
    );
    assert_ne!(variable("constant"), variable("global"));
}

#[test]
fn julias_process_is_reached_by_numbers() {
    let text = printed(
        r#"define void @f() {
             %thread = call ptr asm "movq %fs:0, $0", "=r"()
             store ptr @object, ptr %thread
             ret void
           }
           @object = private alias ptr, inttoptr (i64 4096 to ptr)"#,
    );

    assert!(text.contains("store ptr inttoptr (i64 4096 to ptr), ptr %thread"), "{text}");
}

#[test]
fn line_ends_and_marks_do_not_matter() {
    let text = include_str!("features.ll");
    let foreign = format!("\u{feff}{}", text.trim_end().replace("  ", "\t").replace('\n', "\r\n"));
    assert_eq!(printed(&foreign), printed(text));
    assert_eq!(printed(&text.replace('\n', "\r")), printed(text));
}

#[test]
fn the_layout_decides_offsets() {
    let variable = "@x = global { i8, i64, ptr } { i8 1, i64 2, ptr @x }";
    for (layout, size, pointer) in [("", 24, 16), ("e-p:32:32", 16, 12)] {
        let text = format!("{variable}\ntarget datalayout = \"{layout}\"");
        assert_eq!(header(&text).data_layout.unwrap_or_default(), layout);
        let module = parse(&text).unwrap();
        let Definition::Variable(Some(x)) = &module.globals[module.find("x").unwrap()].definition
        else {
            panic!()
        };
        assert_eq!((x.size, x.pointers[0].offset), (size, pointer));
    }
}

#[test]
fn instructions_know_their_places_and_kernels_are_marked() {
    let module = parse(
        r#"define void @k() {
  ret void, !dbg !1
}
!nvvm.annotations = !{!0}
!0 = !{void ()* @k, !"maxntidx", i32 8, !"kernel", i32 1}
!1 = !DILocation(line: 4, column: 9, scope: !2)
!2 = distinct !DISubprogram(name: "k", file: !3, line: 3)
!3 = !DIFile(filename: "k.cu", directory: ".")"#,
    )
    .unwrap();
    let kernel = &module.globals[module.find("k").unwrap()];
    assert!(kernel.kernel);
    let body = kernel.body().unwrap();
    let place = module.place(body[body.instructions().next().unwrap()].origin).unwrap();
    assert_eq!((place.to_string(), place.span.len()), ("test.ll:2:3".to_owned(), "ret void".len()));
    let debug = place.debug.as_ref().unwrap();
    assert_eq!((&*debug.file, debug.line, debug.column), ("k.cu", 4, 9));
}

#[test]
fn a_body_need_not_end_where_llvm_would_print_its_end() {
    let text = "define {\n i32\n} @a() {\n ret { i32 } {\n i32 1\n}\n }
        define void @b() {\n ret void }\ndefine void @c() {\n ret void\n}";
    let module = parse(text).unwrap();
    assert!(
        ["a", "b", "c"].iter().all(|&it| module.globals[module.find(it).unwrap()].is_defined())
    );
}

#[test]
fn memory_may_hold_floats_that_no_instruction_takes() {
    let one = |ty: &str, literal: &str| printed(&format!("@x = global {ty} {literal}, align 16"));
    let extended = one("x86_fp80", "0xK3FFF8000000000000000");
    assert_eq!(extended, one("i80", "u0x3FFF8000000000000000"));
    let quadruple = one("fp128", "0xL00000000000000013FFF000000000000");
    assert_eq!(quadruple, one("i128", "u0x3FFF0000000000000000000000000001"));
}
