//! Nyuzi's registers as the remote protocol numbers them: 32 scalars, 32 vectors, then the pc.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::LazyLock;

use gdbstub::arch::{self, lldb};
use trilane_isa::nyuzi::{Scalar, Vector};

const PC: usize = 64;
const SCALAR_BYTES: usize = 4;

static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let scalars = (0..32).map(|number| format!("s{number}"));
    scalars
        .chain((0..32).map(|number| Vector::new(number).to_string()))
        .chain(["pc".into()])
        .collect()
});

/// The registers of a machine with this many lanes, for GDB.
pub fn description(lanes: usize) -> String {
    let register = |(number, name): (usize, &String)| {
        let bits = 8 * Number(number).bytes(lanes).len();
        let kind = match number {
            0..32 => "uint32",
            PC => "code_ptr",
            _ => "lanes",
        };
        format!(r#"<reg name="{name}" bitsize="{bits}" type="{kind}" regnum="{number}"/>"#)
    };
    let registers: String = NAMES.iter().enumerate().map(register).collect();
    format!(
        r#"<?xml version="1.0"?><target version="1.0"><architecture>nyuzi</architecture><feature name="org.nyuzi.core"><vector id="lanes" type="uint32" count="{lanes}"/>{registers}</feature></target>"#
    )
}

#[derive(Debug)]
pub struct Number(usize);

impl Number {
    /// Where the register lies in a [`File`].
    pub fn bytes(&self, lanes: usize) -> Range<usize> {
        let start = |number: usize| {
            number * SCALAR_BYTES + (number.clamp(32, PC) - 32) * (lanes - 1) * SCALAR_BYTES
        };
        start(self.0)..start(self.0 + 1)
    }
}

impl arch::RegId for Number {
    fn from_raw_id(id: usize) -> Option<(Self, Option<NonZeroUsize>)> {
        (id <= PC).then_some((Self(id), None))
    }
}

/// All of a thread's registers, as little-endian bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct File(pub Vec<u8>);

impl File {
    /// Whether it is as long as a machine with this many lanes needs.
    pub fn fits(&self, lanes: usize) -> bool {
        self.0.len() == Number(PC).bytes(lanes).end
    }

    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.0.as_chunks().0.iter().copied().map(u32::from_le_bytes)
    }
}

impl arch::Registers for File {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.words().last().unwrap_or(0)
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.0.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.0 = bytes.to_vec();
        Ok(())
    }
}

pub enum Nyuzi {}

impl arch::Arch for Nyuzi {
    type Usize = u32;
    type Registers = File;
    type BreakpointKind = usize;
    type RegId = Number;
}

/// The same for LLDB, a register at a time.
pub fn register_info(number: usize, lanes: usize) -> Option<lldb::Register<'static>> {
    use lldb::{Encoding, Format, Generic};
    let name = NAMES.get(number)?;
    let bytes = Number(number).bytes(lanes);
    let (encoding, format, set) = match bytes.len() {
        SCALAR_BYTES => (Encoding::Uint, Format::Hex, "General Purpose Scalar Registers"),
        _ => (Encoding::Vector, Format::VectorUInt32, "General Purpose Vector Registers"),
    };
    let roles = [(Scalar::FP, Generic::Fp), (Scalar::SP, Generic::Sp), (Scalar::RA, Generic::Ra)];
    let role = roles.into_iter().find(|(register, _)| usize::from(register.number()) == number);
    Some(lldb::Register {
        name,
        alt_name: None,
        bitsize: 8 * bytes.len(),
        offset: bytes.start,
        encoding,
        format,
        set,
        gcc: Some(number),
        dwarf: Some(number),
        generic: role.map(|(_, role)| role).or((number == PC).then_some(Generic::Pc)),
        container_regs: None,
        invalidate_regs: None,
    })
}
