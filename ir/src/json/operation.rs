//! An [`Op`] as the fields of an instruction, and back.

use super::Operation;
use crate::keywords::{
    BINARY, BINARY_INTRINSICS, CASTS, FLOAT_PREDICATES, INT_PREDICATES, UNARY_INTRINSICS, find,
    name,
};
use crate::parse::{MAX_ALIGN, opcodes};
use crate::print::mnemonic;
use crate::{Access, BinaryOp, CastOp, FloatPredicate, FunctionFlags, Op, UnaryOp, nearest};

/// What a pass may do with an instruction, in one word.
pub(super) fn effect(op: &Op) -> &'static str {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    match op {
        _ if op.is_terminator() => "control",
        Op::InvokeResult | Op::CallResult(_) | Op::LandingPad(_) => "control",
        Op::Alloca { .. } | Op::StackSave => "allocates",
        _ if op.has_effect() => "writes",
        Op::Binary(SDiv | SRem | UDiv | URem) => "traps",
        Op::Call(signature)
            if op.is_pure()
                && !signature.attributes.flags.contains(FunctionFlags::SPECULATABLE) =>
        {
            "traps"
        }
        _ if op.is_pure() || matches!(op, Op::Phi(_)) => "none",
        _ => "reads",
    }
}

impl Operation {
    pub(super) fn of(op: &Op) -> Operation {
        let mut fields = Operation { op: mnemonic(op), ..Operation::default() };
        match op {
            Op::IntCompare(it) => fields.predicate = name(INT_PREDICATES, *it).map(String::from),
            Op::FloatCompare(it) => {
                fields.predicate = Some(FLOAT_PREDICATES[usize::from(it.bits())].to_owned())
            }
            Op::Offset { stride } => fields.stride = Some(*stride),
            Op::Alloca { size, align } => (fields.size, fields.align) = (Some(*size), Some(*align)),
            Op::Load(access) | Op::Store(access) => {
                fields.align = Some(access.align);
                fields.detail = match access.volatile {
                    _ if access.is_plain() => None,
                    true => Some("volatile".to_owned()),
                    false => Some("atomic".to_owned()),
                };
            }
            Op::Shuffle(lanes) => fields.detail = Some(format!("{lanes:?}")),
            Op::ExtractMember(path) | Op::InsertMember(path) => {
                fields.detail = Some(format!("{path:?}"))
            }
            Op::Gather(_, scale) | Op::Scatter(_, scale) => fields.detail = Some(scale.to_string()),
            Op::Atomic(update, _) => fields.detail = Some(format!("{update:?}")),
            Op::ReadControl(number) | Op::WriteControl(number) => {
                fields.detail = Some(number.to_string())
            }
            _ => {}
        }
        fields
    }

    /// The operation that these fields spell out, if it names no block and no signature. An access
    /// keeps what the fields do not show from the `earlier` operation.
    pub(super) fn build(&self, earlier: Option<&Op>) -> Result<Op, String> {
        let word = self.op.as_str();
        let needs = |field: &str| format!("`{word}` needs the field `{field}`");
        let align = || match self.align.ok_or_else(|| needs("align"))? {
            align if align.is_power_of_two() && align <= MAX_ALIGN => Ok(align),
            align => Err(format!("`align` is {align}, and must be a power of two up to 2^30")),
        };
        let access = || match earlier {
            Some(&(Op::Load(access) | Op::Store(access))) => {
                align().map(|align| Access { align, ..access })
            }
            _ => align().map(Access::aligned),
        };
        let predicate = || self.predicate.as_deref().ok_or_else(|| needs("predicate"));
        let unknown = |predicate| format!("`{word}` has no predicate `{predicate}`");
        let is_access = matches!(earlier, Some(Op::Load(_) | Op::Store(_)));
        let intrinsic = word.strip_prefix("llvm.").unwrap_or_default();
        let listed = (find(BINARY, word).or(find(BINARY_INTRINSICS, intrinsic)).map(Op::Binary))
            .or(find(UNARY_INTRINSICS, intrinsic).map(Op::Unary))
            .or(find(CASTS, word)
                .filter(|it| !matches!(it, CastOp::AddressSpace { .. }))
                .map(Op::Cast));
        Ok(match word {
            _ if self.detail.is_some() && !is_access => return Err(self.only_copied()),
            "icmp" => {
                let predicate = predicate()?;
                Op::IntCompare(find(INT_PREDICATES, predicate).ok_or_else(|| unknown(predicate))?)
            }
            "fcmp" => {
                let predicate = predicate()?;
                let bits = FLOAT_PREDICATES.iter().position(|&it| it == predicate);
                let bits = bits.ok_or_else(|| unknown(predicate))?;
                Op::FloatCompare(FloatPredicate::from_bits_retain(bits as u8))
            }
            "getelementptr" => Op::Offset { stride: self.stride.ok_or_else(|| needs("stride"))? },
            "alloca" => {
                Op::Alloca { size: self.size.ok_or_else(|| needs("size"))?, align: align()? }
            }
            "load" => Op::Load(access()?),
            "store" => Op::Store(access()?),
            "select" => Op::Select,
            "freeze" => Op::Freeze,
            "fneg" => Op::Unary(UnaryOp::FNeg),
            "extractelement" => Op::ExtractLane,
            "insertelement" => Op::InsertLane,
            "ret" => Op::Return,
            "unreachable" => Op::Unreachable,
            _ => listed.ok_or_else(|| match nearest(word, opcodes()) {
                Some(meant) if meant != word => {
                    format!("unknown operation `{word}`; did you mean `{meant}`?")
                }
                None if intrinsic.is_empty() => format!("unknown operation `{word}`"),
                _ => self.only_copied(),
            })?,
        })
    }

    fn only_copied(&self) -> String {
        format!("a pass can only move or copy `{}`, with its `id` and `detail` as given", self.op)
    }
}
