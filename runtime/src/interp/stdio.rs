//! `<stdio.h>`, for the three standard streams.

use trilane_ir::interp::{Argument, Fault};
use trilane_sim::printf;

use super::{Call, Library, Reply};

const STDIN: u64 = 1;
pub(super) const STDOUT: u64 = 2;
const STDERR: u64 = 3;
/// The variables that name streams, and the `FILE` pointers that they hold.
pub(super) const STREAMS: [(&str, u64); 3] =
    [("stdin", STDIN), ("stdout", STDOUT), ("stderr", STDERR)];
const END_OF_FILE: u64 = u64::MAX;

pub(super) fn output_failed(error: std::io::Error) -> Fault {
    Fault::new(format!("cannot write the program's output: {error}"))
}

impl Library<'_> {
    pub(super) fn print(&mut self, stream: u64, text: &[u8]) -> Result<(), Fault> {
        match stream {
            STDOUT => self.output.write_all(text).map_err(output_failed),
            STDERR => self.errors.write_all(text).map_err(output_failed),
            _ => Err(Fault::new(format!("{stream:#x} is neither stdout nor stderr"))),
        }
    }

    pub(super) fn stdio(&mut self, call: &mut Call<'_, '_>) -> Reply {
        let stream = |call: &Call<'_, '_>, index| match call.name {
            "putchar" | "printf" | "vprintf" => Ok(STDOUT),
            _ => call.word(index),
        };
        Ok(Some(match call.name {
            "putchar" | "putc" | "fputc" => {
                let byte = call.word(0)? as u8;
                self.print(stream(call, 1)?, &[byte])?;
                byte.into()
            }
            "puts" => {
                let line = [call.string(0)?, vec![b'\n']].concat();
                self.print(STDOUT, &line)?;
                line.len() as u64
            }
            "fputs" => {
                self.print(call.word(1)?, &call.string(0)?)?;
                1
            }
            "fwrite" => {
                let (address, count, stream) = (call.word(0)?, call.word(2)?, call.word(3)?);
                let size = call.word(1)?.saturating_mul(count);
                self.print(stream, call.machine.memory().read(address, size)?)?;
                if size == 0 { 0 } else { count }
            }
            "fflush" => {
                self.output.flush().map_err(output_failed)?;
                0
            }
            "getchar" => self.next_byte(),
            "getc" | "fgetc" if call.word(0)? == STDIN => self.next_byte(),
            "printf" | "vprintf" | "fprintf" | "vfprintf" => {
                let text = formatted(call, usize::from(call.name.ends_with("fprintf")))?;
                self.print(stream(call, 0)?, &text)?;
                text.len() as u64
            }
            "sprintf" | "vsprintf" | "snprintf" | "vsnprintf" => {
                let bounded = call.name.ends_with("nprintf");
                let text = formatted(call, 1 + usize::from(bounded))?;
                let room = if bounded { call.word(1)? } else { u64::MAX };
                if let Some(room) = room.checked_sub(1) {
                    call.store_string(call.word(0)?, &text[..text.len().min(room as usize)])?;
                }
                text.len() as u64
            }
            _ => return Ok(None),
        }))
    }

    fn next_byte(&mut self) -> u64 {
        let mut byte = [0];
        self.input.read_exact(&mut byte).map_or(END_OF_FILE, |()| byte[0].into())
    }
}

/// What a member of the `printf` family prints, given the index of its format.
fn formatted(call: &mut Call<'_, '_>, index: usize) -> Result<Vec<u8>, Fault> {
    let source = match call.name.starts_with('v') {
        true => Source::List(call.word(index + 1)?),
        false => Source::Direct(index + 1),
    };
    let format = call.string(index)?;
    printf::format(&format, &mut Variadic { call, source })
}

/// Where the next argument comes from.
enum Source {
    /// The call's own argument at this index.
    Direct(usize),
    /// A `va_list`.
    List(u64),
}

struct Variadic<'c, 'a, 'm> {
    call: &'c mut Call<'a, 'm>,
    source: Source,
}

impl Variadic<'_, '_, '_> {
    fn next(&mut self, width: u32) -> Result<Argument, Fault> {
        match &mut self.source {
            Source::Direct(index) => {
                *index += 1;
                self.call.argument(*index - 1)
            }
            Source::List(list) => self.call.machine.variadic_argument(list, width),
        }
    }
}

impl printf::Arguments for Variadic<'_, '_, '_> {
    type Error = Fault;

    fn pointer_bits(&self) -> u32 {
        self.call.pointer_bits()
    }

    fn integer(&mut self, bits: u32) -> Result<u64, Fault> {
        Ok(self.next(bits)?.bits)
    }

    fn float(&mut self) -> Result<f64, Fault> {
        self.next(self.call.double_bits()).map(super::math::float)
    }

    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Fault> {
        self.call.machine.memory().string(address, limit as u64).map(<[u8]>::to_vec)
    }

    fn refuse(&self, cause: String) -> Fault {
        Fault::new(format!("@{} cannot go on: {cause}", self.call.name))
    }
}
