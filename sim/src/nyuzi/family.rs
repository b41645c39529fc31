//! Opcodes by family, as patterns.
//!
//! No `match` on an opcode has a wildcard arm. It names each member of the families that it serves,
//! and passes over the others with these. So a new opcode compiles only once it has a family, and a
//! meaning wherever that family is served.

/// The opcodes of some families, such as `family!(float | branch)`.
#[rustfmt::skip]
macro_rules! family {
    (integer) => {
        Opcode::Or | Opcode::And | Opcode::Xor | Opcode::AddI | Opcode::SubI | Opcode::MullI
            | Opcode::MulhU | Opcode::MulhI | Opcode::Ashr | Opcode::Shr | Opcode::Shl | Opcode::Clz
            | Opcode::Ctz | Opcode::Sext8 | Opcode::Sext16 | Opcode::Move | Opcode::MoveHi
    };
    (compare) => {
        Opcode::CmpEqI | Opcode::CmpNeI | Opcode::CmpGtI | Opcode::CmpGeI | Opcode::CmpLtI
            | Opcode::CmpLeI | Opcode::CmpGtU | Opcode::CmpGeU | Opcode::CmpLtU | Opcode::CmpLeU
    };
    (float) => {
        Opcode::AddF | Opcode::SubF | Opcode::MulF | Opcode::ItoF | Opcode::FtoI | Opcode::Reciprocal
            | Opcode::CmpGtF | Opcode::CmpGeF | Opcode::CmpLtF | Opcode::CmpLeF | Opcode::CmpEqF
            | Opcode::CmpNeF
    };
    (across_lanes) => { Opcode::Shuffle | Opcode::GetLane };
    (load) => {
        Opcode::LoadU8 | Opcode::LoadS8 | Opcode::LoadU16 | Opcode::LoadS16 | Opcode::Load32
            | Opcode::LoadSync
    };
    (store) => { Opcode::Store8 | Opcode::Store16 | Opcode::Store32 | Opcode::StoreSync };
    (block) => {
        Opcode::LoadV | Opcode::StoreV | Opcode::LoadVu | Opcode::StoreVu | Opcode::LoadVb
            | Opcode::StoreVb
    };
    (vector_access) => { family!(block) | Opcode::LoadGath | Opcode::StoreScat };
    (extension) => { Opcode::Extension(_) };
    (cache) => {
        Opcode::DFlush | Opcode::DInvalidate | Opcode::IInvalidate | Opcode::Membar
            | Opcode::DTlbInsert | Opcode::ITlbInsert | Opcode::TlbInval | Opcode::TlbInvalAll
    };
    (branch) => {
        Opcode::B | Opcode::Bz | Opcode::Bnz | Opcode::BRegister | Opcode::Call | Opcode::CallRegister
    };
    (trap) => { Opcode::Syscall | Opcode::Break };
    (control) => { Opcode::GetCr | Opcode::SetCr | Opcode::Eret | family!(cache) };
    (arithmetic) => { family!(integer | compare | float | across_lanes) };
    (access) => { family!(load | store | vector_access) };
    (not_arithmetic) => { family!(extension | access | control | branch | trap) };
    (not_access) => { family!(arithmetic | extension | control | branch | trap) };
    ($first:ident $(| $rest:ident)+) => { family!($first) $(| family!($rest))+ };
}

pub(super) use family;
