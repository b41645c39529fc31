//! The routines that lowering calls by name, and that are expanded in place: the x87's arithmetic,
//! and reads of system registers.
//!
//! Each follows the calling convention, an `i80` in two registers, and changes only `rax` and `rdx`.
//! Values reach the x87 through the red zone. No register varies, so the bytes are simply listed.

/// An instruction: its bytes, and its text.
pub(super) type Verbatim = (&'static [u8], &'static str);
pub(super) type Routine = &'static [&'static [Verbatim]];

const STORE_WORD: Verbatim = (&[0x48, 0x89, 0x7c, 0x24, 0xf0], "mov qword ptr [rsp-16], rdi");
const LOAD_WORD: Verbatim = (&[0x48, 0x8b, 0x44, 0x24, 0xf0], "mov rax, qword ptr [rsp-16]");
const PUSH: Verbatim = (&[0xdb, 0x6c, 0x24, 0xf0], "fld tbyte ptr [rsp-16]");
const FIRST: &[Verbatim] =
    &[STORE_WORD, (&[0x48, 0x89, 0x74, 0x24, 0xf8], "mov qword ptr [rsp-8], rsi"), PUSH];
const SECOND: &[Verbatim] = &[
    (&[0x48, 0x89, 0x54, 0x24, 0xf0], "mov qword ptr [rsp-16], rdx"),
    (&[0x48, 0x89, 0x4c, 0x24, 0xf8], "mov qword ptr [rsp-8], rcx"),
    PUSH,
];
const RESULT: &[Verbatim] = &[
    (&[0xdb, 0x7c, 0x24, 0xf0], "fstp tbyte ptr [rsp-16]"),
    LOAD_WORD,
    (&[0x0f, 0xb7, 0x54, 0x24, 0xf8], "movzx edx, word ptr [rsp-8]"),
];

/// The routine that a call of the function `name` stands for.
#[rustfmt::skip]
pub(super) fn routine(name: &str) -> Option<Routine> {
    Some(match name.strip_prefix("trilane.")? {
        "x87.push" => &[FIRST],
        "x87.pop" => &[RESULT],
        "x87.add" => &[FIRST, SECOND, &[(&[0xde, 0xc1], "faddp st(1), st")], RESULT],
        "x87.subtract" => &[FIRST, SECOND, &[(&[0xde, 0xe9], "fsubp st(1), st")], RESULT],
        "x87.multiply" => &[FIRST, SECOND, &[(&[0xde, 0xc9], "fmulp st(1), st")], RESULT],
        "x87.divide" => &[FIRST, SECOND, &[(&[0xde, 0xf9], "fdivp st(1), st")], RESULT],
        "x87.sqrt" => &[FIRST, &[(&[0xd9, 0xfa], "fsqrt")], RESULT],
        "x87.compare" => &[SECOND, FIRST, &[
            (&[0xdf, 0xe9], "fucomip st, st(1)"), (&[0xdd, 0xd8], "fstp st(0)"), (&[0x9f], "lahf"),
        ]],
        "x87.from_double" => &[&[STORE_WORD, (&[0xdd, 0x44, 0x24, 0xf0], "fld qword ptr [rsp-16]")], RESULT],
        "x87.from_integer" => &[&[STORE_WORD, (&[0xdf, 0x6c, 0x24, 0xf0], "fild qword ptr [rsp-16]")], RESULT],
        "x87.to_double" => &[FIRST, &[(&[0xdd, 0x5c, 0x24, 0xf0], "fstp qword ptr [rsp-16]"), LOAD_WORD]],
        "x87.to_float" => &[FIRST, &[(&[0xd9, 0x5c, 0x24, 0xf0], "fstp dword ptr [rsp-16]"), LOAD_WORD]],
        "x87.to_integer" => &[FIRST, &[(&[0xdd, 0x4c, 0x24, 0xf0], "fisttp qword ptr [rsp-16]"), LOAD_WORD]],
        "stack_guard" => &[&[(&[0x64, 0x48, 0x8b, 0x04, 0x25, 40, 0, 0, 0], "mov rax, qword ptr fs:[40]")]],
        "rounding_mode" => &[&[(&[0xc5, 0xf8, 0xae, 0x5c, 0x24, 0xf0], "vstmxcsr dword ptr [rsp-16]"), LOAD_WORD]],
        _ => return None,
    })
}
