//! The Nyuzi simulator and the PTX executor of trilane.
//!
//! ```
//! use trilane_isa::{Image, Segment};
//! use trilane_sim::nyuzi::{Config, Limits, Machine, Mode, Stop};
//!
//! // move s0, -1; setcr s0, 20: suspends every thread.
//! let bytes = [0x0fff_fc00_u32, 0x8c00_0014].iter().flat_map(|word| word.to_le_bytes()).collect();
//! let code = Segment { address: 0, bytes, zeroed_size: 0, executable: true, writable: false };
//! let image = Image { segments: vec![code], ..Image::default() };
//!
//! let mut config = Config::default();
//! config.set("cores=2")?;
//! let mut machine = Machine::new(&config, &image)?;
//! let stop = machine.run(Mode::Fast, &Limits::instructions(100), &mut std::io::stdout())?;
//! assert_eq!((stop, machine.stats().instructions), (Stop::Exited(0), 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod nyuzi;
pub mod ptx;
