//! Fills in the field that a relocation names.

use crate::nyuzi::ImmediateField;
use crate::object::{Relocation, RelocationKind};

/// Why a relocation cannot be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RelocationError {
    /// The field does not lie within its section.
    #[error("the field lies outside its section")]
    OutsideSection,
    /// The value is too large for the field, or is not a whole number of instructions.
    #[error("the value {0} is out of range or misaligned")]
    DoesNotFit(i64),
}

impl Relocation {
    /// Fills in the field in `bytes`, the contents of a section placed at `section_address`.
    ///
    /// `target` is S: the symbol's address, or what the relocation's kind puts in its stead.
    pub fn apply(
        &self,
        bytes: &mut [u8],
        section_address: u64,
        target: u64,
    ) -> Result<(), RelocationError> {
        use RelocationKind::*;
        let field = usize::try_from(self.offset)
            .ok()
            .and_then(|start| bytes.get_mut(start..)?.get_mut(..self.kind.width()))
            .ok_or(RelocationError::OutsideSection)?;
        let value = (target as i64).wrapping_add(self.addend);
        let distance = value.wrapping_sub(section_address.wrapping_add(self.offset) as i64);
        let encode = |field: ImmediateField, value| {
            field.encode(value).map(u64::from).ok_or(RelocationError::DoesNotFit(value))
        };
        let bits = match self.kind {
            Absolute32 if (i32::MIN.into()..=u32::MAX.into()).contains(&value) => value as u64,
            Absolute32 => return Err(RelocationError::DoesNotFit(value)),
            NyuziBranch20 => encode(ImmediateField::CONDITIONAL_BRANCH, distance)?,
            NyuziBranch25 => encode(ImmediateField::BRANCH, distance)?,
            NyuziHigh19 => encode(ImmediateField::HIGH, (value as u32 >> 13).into())?,
            NyuziLow13 => encode(ImmediateField::ARITHMETIC, value & 0x1fff)?,
            NyuziGot => encode(ImmediateField::OFFSET, value)?,
            X86Absolute64 => value as u64,
            X86Pc32 | X86Plt32 | X86GotPcRel | X86TlsGd => {
                i32::try_from(distance).map_err(|_| RelocationError::DoesNotFit(distance))? as u64
            }
        };
        field.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
        Ok(())
    }
}
