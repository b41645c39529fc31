use super::*;

const HEADER: &str = ".version 7.3\n.target sm_70\n.address_size 64\n";

/// Runs `body` with `%r0` as the thread's number, and returns each thread's `%r1` and the output.
fn run_with(prelude: &str, body: &str, threads: u32) -> Result<(Vec<u32>, String), String> {
    let text = format!(
        "{HEADER}.entry k(.param .u64 out) {{
        .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>; .reg .b64 %d<8>;
        mov.u32 %r0, %tid.x; ld.param.u64 %d0, [out]; mad.wide.u32 %d0, %r0, 4, %d0;
        {body}
        st.global.u32 [%d0], %r1; }}\n{prelude}"
    );
    let module = trilane_isa::ptx::parse(&text).unwrap();
    let mut device = Device { instruction_budget: 10_000_000, ..Device::default() };
    let program = device.load(&module).map_err(|error| error.to_string())?;
    let out = device.memory.allocate(4 * u64::from(threads), 4).unwrap();
    let (launch, mut printed) = (Launch::new([1; 3], [threads, 1, 1]), Vec::new());
    device
        .launch(&program, "k", &launch, &[&out.to_le_bytes()], &mut printed)
        .map_err(|error| error.to_string())?;
    let result = |thread| device.memory.load(out + 4 * u64::from(thread), 4).unwrap() as u32;
    Ok(((0..threads).map(result).collect(), String::from_utf8(printed).unwrap()))
}

fn check(prelude: &str, body: &str, threads: u32, expected: impl Fn(u32) -> u32) {
    let expected: Vec<_> = (0..threads).map(expected).collect();
    assert_eq!(run_with(prelude, body, threads).unwrap().0, expected, "{body}");
}

#[test]
fn arithmetic_follows_the_manual() {
    for (body, expected) in [
        ("shl.b32 %r1, 1, 32;", 0),
        ("shr.s32 %r1, -8, 99;", u32::MAX),
        ("mul.hi.s32 %r1, -2, 3;", u32::MAX),
        ("mul.hi.u64 %d1, -1, -1; cvt.u32.u64 %r1, %d1;", u32::MAX - 1),
        ("div.s32 %r1, -2147483648, -1;", 1 << 31),
        ("bfe.s32 %r1, 0x80000000, 28, 8;", -8_i32 as u32),
        ("bfe.u32 %r1, 0xabcd, 4, 8;", 0xbc),
        ("bfi.b32 %r1, 0xff, 0x1001, 4, 4;", 0x10f1),
        ("prmt.b32 %r1, 0x33221180, 0x77665544, 0x8741;", 0xff77_4411),
        ("shf.l.wrap.b32 %r1, 0x80000000, 1, 33;", 3),
        ("bfind.u32 %r1, 0;", u32::MAX),
        ("add.cc.u32 %r2, -1, 1; addc.u32 %r1, 5, 0;", 6),
        ("sub.cc.u32 %r2, 0, 1; subc.u32 %r1, 5, 0;", 4),
        ("mov.b32 {%h0, %h1}, 0x12345678; mov.b32 %r1, {%h1, %h0};", 0x5678_1234),
        ("cvt.s32.s8 %r1, 0x180;", -128_i32 as u32),
        ("cvt.sat.u8.s32 %r1, -5;", 0),
        ("cvt.rzi.s32.f32 %r1, 1e20;", i32::MAX as u32),
        ("cvt.rni.s32.f64 %r1, 2.5;", 2),
        ("cvt.rz.f32.u32 %r1, -1;", 0x4f7f_ffff),
        ("cvt.rn.f32.u32 %r1, -1;", 0x4f80_0000),
        ("cvt.rz.f32.f64 %r1, 1e300;", f32::MAX.to_bits()),
        ("min.f32 %r1, 0f00000000, 0f80000000;", 1 << 31),
        ("max.f32 %r1, 0f7FC00000, 1.0;", 1f32.to_bits()),
        ("add.ftz.f32 %r1, 0f00000001, 0f00000001;", 0),
        ("add.sat.f32 %r1, 1.0, 1.0;", 1f32.to_bits()),
        ("setp.ne.f32 %p0|%p1, 0f7FC00000, 1.0; selp.u32 %r1, 7, 8, %p1;", 7),
    ] {
        check("", body, 1, |_| expected);
    }
}

#[test]
fn a_divergent_loop_reconverges() {
    let body = "mov.u32 %r1, 0; mov.u32 %r2, %r0;
        top: add.u32 %r1, %r1, %r2; sub.u32 %r2, %r2, 1; setp.gt.s32 %p0, %r2, 0; @%p0 bra top;
        activemask.b32 %r3; popc.b32 %r3, %r3; add.u32 %r1, %r1, %r3;";
    check("", body, 40, |n| n * (n + 1) / 2 + if n < 32 { 32 } else { 8 });
}

#[test]
fn a_barrier_orders_shared_memory_across_warps() {
    let body = "mov.u32 %r2, tile; mad.lo.u32 %r3, %r0, 4, %r2; st.shared.u32 [%r3], %r0;
        setp.lt.u32 %p0, %r0, 3; bar.red.popc.u32 %r4, 0, %p0;
        cvta.shared.u64 %d1, tile; mad.wide.s32 %d1, %r0, -4, %d1; ld.u32 %r1, [%d1+396];
        add.u32 %r1, %r1, %r4;";
    check(".shared .u32 tile[100];", body, 100, |n| 99 - n + 3);
}

const FACTORIAL: &str = ".func (.param .b32 r) factorial(.param .b32 n) {
    .reg .b32 %r<2>; .reg .pred %p; ld.param.u32 %r0, [n]; mov.u32 %r1, 1;
    setp.eq.u32 %p, %r0, 0; @%p bra done;
    { .param .b32 a; .param .b32 b; sub.u32 %r1, %r0, 1; st.param.u32 [a], %r1;
      call (b), factorial, (a); ld.param.u32 %r1, [b]; mul.lo.u32 %r1, %r1, %r0; }
    done: st.param.u32 [r], %r1; ret; }
    .func (.param .b32 r) seven(.param .b32 n) { st.param.u32 [r], 7; }
    .global .u64 table[2] = {factorial, seven};";

#[test]
fn lanes_call_different_functions_to_different_depths() {
    let body = "and.b32 %r2, %r0, 1; mov.u64 %d1, table; mad.wide.u32 %d1, %r2, 8, %d1;
        ld.global.u64 %d1, [%d1]; .param .b32 a; .param .b32 b; st.param.u32 [a], %r0;
        shape: .callprototype (.param .b32 _) _ (.param .b32 _);
        call (b), %d1, (a), shape; ld.param.u32 %r1, [b];";
    check(FACTORIAL, body, 12, |n| if n % 2 == 0 { (1..=n).product() } else { 7 });
}

#[test]
fn a_lock_works_within_a_warp() {
    let body =
        "spin: atom.global.cas.b32 %r2, [lock], 0, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra spin;
        ld.global.u32 %r3, [sum]; add.u32 %r3, %r3, %r0; st.global.u32 [sum], %r3;
        atom.global.exch.b32 %r2, [lock], 0; bar.sync 0; ld.global.u32 %r1, [sum];";
    check(".global .u32 lock; .global .u32 sum;", body, 34, |_| 33 * 34 / 2);
}

#[test]
fn shuffles_votes_and_tables_work_by_lane() {
    check("", "shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1;", 64, |n| n ^ 1);
    check("", "shfl.sync.down.b32 %r1|%p0, %r0, 2, 0x181f, -1;", 32, |n| {
        n + 2 * u32::from(n % 8 < 6)
    });
    check("", "shfl.sync.up.b32 %r1, %r0, 1, 0, -1;", 32, |n| n.saturating_sub(1));
    check("", "setp.lt.u32 %p0, %r0, 3; vote.sync.ballot.b32 %r1, !%p0, -1;", 5, |_| 0b11000);
    let table = "cases: .branchtargets a, b, a; mov.u32 %r1, 0; brx.idx %r0, cases;
        a: add.u32 %r1, %r1, 1; b: add.u32 %r1, %r1, 2;";
    check("", table, 3, |n| if n == 1 { 2 } else { 3 });
}

fn printed(template: &str, values: &[u64]) -> String {
    let list = |numbers: Vec<u64>| format!("{numbers:?}").replace('[', "{").replace(']', "}");
    let prelude = format!(
        ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
        .global .u8 text[200] = {}; .global .u64 values[20] = {};",
        list(template.bytes().map(u64::from).collect()),
        list(values.to_vec()),
    );
    let body = ".param .b64 a; .param .b64 b; .param .b32 r; st.param.u64 [a], text;
        st.param.u64 [b], values; call (r), vprintf, (a, b);";
    run_with(&prelude, body, 1).unwrap().1
}

#[test]
fn vprintf_formats_as_c_does() {
    assert_eq!(printed("%05d|%-4c|%#llX|%%", &[65 << 32 | 0xffff_fff4, 255]), "-0012|A   |0XFF|%");
    let floats = [1e-5, 100000.0, 2.5, 1234.5, 0.75, -f64::INFINITY].map(f64::to_bits);
    assert_eq!(
        printed("%g %g %.0f %+.2e %a %5f", &floats),
        "1e-05 100000 2 +1.23e+03 0x1.8p-1  -inf"
    );
}

#[test]
fn faults_name_thread_and_instruction() {
    let endless = ".func again() { call again; }";
    for (body, expected) in [
        ("ld.global.u32 %r1, [%d0+4];", "out of bounds: thread [39, 0, 0] of block [0, 0, 0]"),
        ("ld.global.u16 %r1, [%d0+1];", "in `k`, at `ld.global.u16 %r1, [%d0+1]` (PTX line 7)"),
        (".const .u32 c; st.u32 [c], 1;", "store to read-only address"),
        (".shared .u32 s; ld.shared.u32 %r1, [s+4];", "shared address 0x4 is out of bounds"),
        ("setp.lt.u32 %p0, %r0, 32; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "because it waits at"),
        ("call again;", "stack overflow"),
        ("call %d0;", "which is no device function"),
        (".param .b32 a; call (a), again;", "does not match the parameters of `again`"),
        ("top: bra top;", "the instruction limit was reached"),
        ("setp.eq.u32 %p0, %r0, 7; @%p0 trap;", "trap: thread [7, 0, 0]"),
        ("add.rz.f32 %r1, %r1, %r1;", "7:9: the executor does not support `.rz` here"),
        ("add.u32 %r8, 1, 1;", "`%r8` is not defined"),
        ("add.u64 %r1, 1, 1;", "`%r1` is a .b32 register, where .u64 is needed"),
    ] {
        let message = run_with(endless, body, 40).unwrap_err();
        assert!(message.contains(expected), "{body}: {message}");
    }
}

#[test]
fn impossible_launches_are_refused() {
    for block in [[0, 1, 1], [33, 32, 1], [1, 1, 65], [u32::MAX; 3]] {
        assert!(Launch::new([1; 3], block).check().is_err());
    }
}

#[test]
fn freed_memory_is_out_of_bounds() {
    let mut memory = Memory::default();
    let address = memory.allocate(8, 4096).unwrap();
    assert_eq!((address % 4096, memory.load(address, 8)), (0, Ok(0)));
    assert_eq!(memory.free(address + 1), Err(Cause::BadFree(address + 1)));
    assert_eq!(memory.free(address), Ok(8));
    assert!(memory.load(address, 8).is_err() && memory.free(address).is_err());
    assert_eq!(memory.allocate(u64::MAX - 9, 1), None);
}
