//! `putchar` and the builtins, for the interpreter.

use std::cmp::Ordering;

use trilane_ir::interp::{Argument, Host, Interpreter, NoHost, Stop};

#[derive(Default)]
pub(super) struct Library {
    pub output: String,
}

impl Host for Library {
    fn call(
        &mut self,
        interpreter: &mut Interpreter<'_>,
        name: &str,
        arguments: &[Argument],
    ) -> Result<u64, Stop> {
        let words @ [a, b, c] = [0, 1, 2].map(|index| arguments.get(index).map_or(0, |it| it.bits));
        match name {
            "putchar" => self.output.push(char::from(a as u8)),
            "memcpy" | "memmove" => interpreter.memory().copy(a, b, c)?,
            "memset" => interpreter.memory().write(a, c)?.fill(b as u8),
            _ => {
                return arithmetic(name, words)
                    .map_or_else(|| NoHost.call(interpreter, name, arguments), Ok);
            }
        }
        Ok(0)
    }
}

fn arithmetic(name: &str, words @ [a, b, _]: [u64; 3]) -> Option<u64> {
    let ([x, y, z], [p, q, r]) =
        (words.map(f64::from_bits), words.map(|it| f32::from_bits(it as u32)));
    let single = |value: f32| u64::from(value.to_bits());
    let order = |unordered| x.partial_cmp(&y).unwrap_or(unordered) as i64 as u64;
    Some(match name {
        "__udivsi3" | "__udivdi3" => a / b,
        "__umodsi3" | "__umoddi3" => a % b,
        "__divsi3" => (a as i32 / b as i32) as u64,
        "__modsi3" => (a as i32 % b as i32) as u64,
        "__divdi3" => (a as i64 / b as i64) as u64,
        "__moddi3" => (a as i64 % b as i64) as u64,
        "__eqdf2" | "__ltdf2" | "__ledf2" => order(Ordering::Greater),
        "__gtdf2" | "__gedf2" => order(Ordering::Less),
        "__unorddf2" => x.partial_cmp(&y).is_none().into(),
        "__fixdfsi" | "__fixdfdi" => x as i64 as u64,
        "__fixunsdfsi" | "__fixunsdfdi" => x as u64,
        "__fixsfdi" => p as i64 as u64,
        "__fixunssfdi" => p as u64,
        "__floatdisf" => single(a as i64 as f32),
        "__floatundisf" => single(a as f32),
        "__truncdfsf2" => single(x as f32),
        "__divsf3" => single(p / q),
        "sqrtf" => single(p.sqrt()),
        "fmodf" => single(p % q),
        "fmaf" => single(p.mul_add(q, r)),
        _ => f64::to_bits(match name.trim_start_matches("__trilane_").trim_end_matches("_f64") {
            "__adddf3" => x + y,
            "__subdf3" => x - y,
            "__muldf3" => x * y,
            "__divdf3" => x / y,
            "__extendsfdf2" => p.into(),
            "__floatsidf" => (a as i32).into(),
            "__floatdidf" => a as i64 as f64,
            "__floatunsidf" | "__floatundidf" => a as f64,
            "fmod" => x % y,
            "fma" => x.mul_add(y, z),
            "sqrt" => x.sqrt(),
            "floor" => x.floor(),
            "ceil" => x.ceil(),
            "trunc" => x.trunc(),
            "round" => x.round(),
            "rint" => x.round_ties_even(),
            _ => return None,
        }),
    })
}
