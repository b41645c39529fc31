//! The AnyDSL runtime and kernel launches.

use trilane_ir::interp::Fault;
use trilane_sim::printf::general;

use super::math::float;
use super::stdio::STDOUT;
use super::{Call, Library, Reply};

/// The pace of the clock that the program sees.
pub(super) const INSTRUCTIONS_PER_MICROSECOND: u64 = 1000;

impl Library<'_> {
    pub(super) fn parallel(&mut self, call: &mut Call<'_, '_>) -> Reply {
        match call.name {
            "anydsl_alloc" => {
                let size = call.word(1)?;
                let full = || Fault::new(format!("anydsl_alloc: no room for {size} bytes"));
                return Ok(Some(call.machine.memory().allocate(size, 64).ok_or_else(full)?));
            }
            "anydsl_release" => call.release(call.word(1)?)?,
            "anydsl_parallel_for" => {
                if call.signed(1)? < call.signed(2)? {
                    let arguments = [call.word(3)?, call.word(1)?, call.word(2)?];
                    call.machine.call(self, call.word(4)?, &arguments)?;
                }
            }
            "anydsl_get_micro_time" => {
                return Ok(Some(call.machine.instructions() / INSTRUCTIONS_PER_MICROSECOND));
            }
            "anydsl_print_string" => self.print(STDOUT, &call.string(0)?)?,
            "anydsl_print_i32" => self.print(STDOUT, call.signed(0)?.to_string().as_bytes())?,
            "anydsl_print_f64" => self.print(STDOUT, &general(float(call.argument(0)?)))?,
            "trilane_launch" | "trilane_launch_shared" => {
                let (address, mut sizes) = (call.word(1)?, [[0; 3]; 2]);
                for (index, size) in (0..).zip(sizes.as_flattened_mut()) {
                    *size = call.machine.memory().load(address.wrapping_add(4 * index), 4)? as u32;
                }
                call.machine.launch(self, call.word(0)?, sizes[0], sizes[1], call.word(2)?)?;
            }
            _ => return Ok(None),
        }
        Ok(Some(0))
    }
}
