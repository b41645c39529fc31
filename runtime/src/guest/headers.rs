//! The headers that C and C++ programs for Nyuzi are compiled with.

/// C++'s `<cNAME>` is C's `<NAME.h>`, whose names are in `std` too.
macro_rules! headers {
    (standard: $($standard:literal)*; other: $($other:literal)*) => {
        &[
            $((concat!($standard, ".h"), include_str!(concat!("../../guest/include/", $standard, ".h"))),)*
            $((concat!("c", $standard), concat!("#include <", $standard, ".h>\n")),)*
            $(($other, include_str!(concat!("../../guest/include/", $other))),)*
            ("cstddef", "#include <bits/common.h>\n"),
            ("cstdarg", "#include <bits/common.h>\n"),
            ("climits", "#include <limits.h>\n"),
            ("cfloat", "#include <float.h>\n"),
            ("malloc.h", "#include <stdlib.h>\n"),
            ("memory.h", "#include <string.h>\n"),
            ("strings.h", "#include <string.h>\n"),
        ]
    };
}

/// Each header's path and text. Clang has the freestanding ones.
pub(crate) const HEADERS: &[(&str, &str)] = headers! {
    standard: "assert" "ctype" "errno" "inttypes" "locale" "math" "setjmp" "signal" "stdio" "stdlib"
        "string" "time";
    other: "alloca.h" "bits/common.h" "cstdint" "new" "nyuzi.h" "nyuzi/builtins.h"
        "nyuzi/types.h" "stdint.h" "sys/time.h" "sys/types.h" "unistd.h"
};
