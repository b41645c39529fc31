//! `<stdlib.h>`, and what `assert`, `clock` and C++'s `new` call.

use trilane_ir::eval::low_bits;
use trilane_ir::interp::{Fault, Stop};

use super::parallel::INSTRUCTIONS_PER_MICROSECOND;
use super::string::is_space;
use super::{Call, Library, Reply};

/// `ENOMEM`.
const NO_MEMORY: u64 = 12;

impl Call<'_, '_> {
    /// A new heap block, or null.
    fn allocate(&mut self, size: u64, align: u64) -> u64 {
        self.machine.memory().allocate(size, align).unwrap_or(0)
    }

    pub(super) fn release(&mut self, address: u64) -> Result<(), Fault> {
        if address == 0 { Ok(()) } else { self.machine.memory().free(address) }
    }

    fn reallocate(&mut self, old: u64, size: u64) -> Result<u64, Fault> {
        let kept = if old == 0 { 0 } else { self.machine.memory().heap_size(old)?.min(size) };
        let new = self.allocate(size, 16);
        if new != 0 {
            self.machine.memory().copy(new, old, kept)?;
            self.release(old)?;
        }
        Ok(new)
    }

    /// The one thread's copy of a thread-local variable. Its control block is four words: size,
    /// alignment, the copy once it exists, and its first contents, or null for zeros.
    fn thread_local(&mut self, control: u64) -> Result<u64, Fault> {
        let word = u64::from(self.pointer_bits() / 8);
        let mut field = |index: u64| self.machine.memory().load(control + index * word, word);
        let (size, align, copy, contents) = (field(0)?, field(1)?, field(2)?, field(3)?);
        if copy != 0 {
            return Ok(copy);
        }
        let copy = self.allocate(size, align);
        if contents != 0 {
            self.machine.memory().copy(copy, contents, size)?;
        }
        self.machine.memory().store(control + 2 * word, word, copy).map(|()| copy)
    }

    /// The `strtol` family and the `atoi` family.
    fn parse_integer(&mut self) -> Result<u64, Fault> {
        let text = self.string(0)?;
        let (end, base) = match self.name.starts_with("ato") {
            true => (0, 10),
            false => (self.word(1)?, self.word(2)?),
        };
        let bits = if self.name.ends_with("ll") { 64 } else { self.pointer_bits() };
        let (negative, magnitude, length) = scan_integer(&text, base);
        if end != 0 {
            let (size, rest) = (u64::from(self.pointer_bits() / 8), self.word(0)? + length as u64);
            self.machine.memory().store(end, size, rest)?;
        }
        let (value, ones) = (if negative { -magnitude } else { magnitude }, low_bits(bits));
        let greatest = i128::from(ones >> 1);
        Ok(match self.name.starts_with("strtou") {
            true if magnitude > ones.into() => ones,
            true => value as u64,
            false => value.clamp(!greatest, greatest) as u64,
        })
    }
}

/// The sign, magnitude (capped above any `u64`) and length of the number that `text` starts with.
fn scan_integer(text: &[u8], base: u64) -> (bool, i128, usize) {
    let mut start = text.iter().take_while(|byte| is_space(byte)).count();
    let negative = text.get(start) == Some(&b'-');
    start += usize::from(negative || text.get(start) == Some(&b'+'));
    let base = match (base, &text[start..]) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
            start += 2;
            16
        }
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        (2..=36, _) => base as u32,
        _ => return (false, 0, 0),
    };
    let (mut magnitude, mut length) = (0i128, 0);
    for digit in text[start..].iter().map_while(|&byte| char::from(byte).to_digit(base)) {
        magnitude = (magnitude * i128::from(base) + i128::from(digit)).min(1 << 64);
        length += 1;
    }
    (negative, magnitude, if length == 0 { 0 } else { start + length })
}

impl Library<'_> {
    pub(super) fn stdlib(&mut self, call: &mut Call<'_, '_>) -> Reply {
        Ok(Some(match call.name {
            "malloc" | "_Znwm" | "_Znam" | "_Znwj" | "_Znaj" => call.allocate(call.word(0)?, 16),
            "calloc" => call.allocate(call.word(0)?.saturating_mul(call.word(1)?), 16),
            "aligned_alloc" | "memalign" => call.allocate(call.word(1)?, call.word(0)?),
            "posix_memalign" => {
                let (place, size) = (call.word(0)?, u64::from(call.pointer_bits() / 8));
                match call.allocate(call.word(2)?, call.word(1)?) {
                    0 => NO_MEMORY,
                    block => call.machine.memory().store(place, size, block).map(|()| 0)?,
                }
            }
            "realloc" => call.reallocate(call.word(0)?, call.word(1)?)?,
            "free" | "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" | "_ZdlPvj" | "_ZdaPvj" => {
                call.release(call.word(0)?).map(|()| 0)?
            }
            "exit" => return Err(Stop::Exit(call.word(0)? as i32)),
            "_exit" | "_Exit" => {
                self.exit_handlers.clear();
                return Err(Stop::Exit(call.word(0)? as i32));
            }
            "atexit" | "__cxa_atexit" => {
                self.exit_handlers.push((call.word(0)?, call.word(1).unwrap_or(0)));
                0
            }
            "__trilane_thread" => 0,
            "__emutls_get_address" => call.thread_local(call.word(0)?)?,
            // A static local's guard: its first byte says whether the variable is ready.
            "__cxa_guard_acquire" => {
                u64::from(call.word(0).and_then(|guard| call.machine.memory().load(guard, 1))? == 0)
            }
            "__cxa_guard_release" => call
                .word(0)
                .and_then(|guard| call.machine.memory().store(guard, 1, 1))
                .map(|()| 0)?,
            "__cxa_allocate_exception" => call.allocate(call.word(0)?, 16),
            "__cxa_throw" | "__cxa_rethrow" => {
                return Err(Fault::new(
                    "the program threw an exception, which trilane cannot catch",
                )
                .into());
            }
            "abort" => return Err(Fault::new("the program called `abort`").into()),
            "__assert_fail" => {
                let [claim, file] = [call.string(0)?, call.string(1)?];
                let (claim, file, line) =
                    (claim.escape_ascii(), file.escape_ascii(), call.word(2)?);
                return Err(
                    Fault::new(format!("assertion `{claim}` failed at {file}:{line}")).into()
                );
            }
            "abs" | "labs" | "llabs" => call.signed(0)?.unsigned_abs(),
            "atoi" | "atol" | "atoll" | "strtol" | "strtoll" | "strtoul" | "strtoull" => {
                call.parse_integer()?
            }
            "srand" => {
                self.seed = call.word(0)?;
                0
            }
            "rand" => {
                self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1);
                self.seed >> 33
            }
            "clock" => call.machine.instructions() / INSTRUCTIONS_PER_MICROSECOND,
            "qsort" => self.sort(call).map(|()| 0)?,
            "bsearch" => self.search(call)?,
            _ => return Ok(None),
        }))
    }

    fn order(&mut self, call: &mut Call<'_, '_>, with: u64, pair: [u64; 2]) -> Result<i32, Stop> {
        Ok(call.machine.call(self, with, &pair)?.first().map_or(0, |&word| word as i32))
    }

    /// A merge sort: the comparison may stop the program or contradict itself, which the standard
    /// library's sorts do not allow for.
    fn sort(&mut self, call: &mut Call<'_, '_>) -> Result<(), Stop> {
        let (base, size, with) = (call.word(0)?, call.word(2)?, call.word(3)?);
        let total = call.word(1)?.saturating_mul(size);
        call.machine.memory().write(base, total)?;
        let mut items: Vec<u64> = (base..base + total).step_by(size.max(1) as usize).collect();
        let mut run = 1;
        while run < items.len() {
            let mut merged = Vec::with_capacity(items.len());
            for pair in items.chunks(2 * run) {
                let (mut left, mut right) = pair.split_at(run.min(pair.len()));
                while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
                    let side =
                        if self.order(call, with, [a, b])? <= 0 { &mut left } else { &mut right };
                    merged.extend(side.split_off_first());
                }
                merged.extend(left.iter().chain(right));
            }
            (items, run) = (merged, 2 * run);
        }
        let (memory, mut sorted) = (call.machine.memory(), Vec::new());
        for item in items {
            sorted.extend(memory.read(item, size)?);
        }
        memory.write(base, total)?.copy_from_slice(&sorted);
        Ok(())
    }

    fn search(&mut self, call: &mut Call<'_, '_>) -> Result<u64, Stop> {
        let (mut low, mut high) = (0, call.word(2)?);
        while low < high {
            let middle = u64::midpoint(low, high);
            let item = call.word(1)?.wrapping_add(middle.wrapping_mul(call.word(3)?));
            match self.order(call, call.word(4)?, [call.word(0)?, item])? {
                0 => return Ok(item),
                ..0 => high = middle,
                1.. => low = middle + 1,
            }
        }
        Ok(0)
    }
}
