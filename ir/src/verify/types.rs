//! The types that each operation takes and gives.

use rustc_hash::FxHashSet;

use super::{Dialect, Verifier};
use crate::{
    AtomicOp, BinaryOp, CastOp, Constant, Op, Scalar, Signature, Type, UnaryOp, Value, WarpOp,
    print,
};

fn is_int(ty: Type) -> bool {
    ty.int_bits().is_some()
}

fn is_scalar_int(ty: Type) -> bool {
    is_int(ty) && !ty.is_vector()
}

fn same_shape(a: Type, b: Type) -> bool {
    a.is_vector() == b.is_vector() && a.lanes() == b.lanes()
}

fn is_mask_for(mask: Type, vector: Type) -> bool {
    vector.is_vector() && mask == vector.with_int(1)
}

fn binary_accepts(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        FAdd | FSub | FMul | FDiv | FRem | MinNum | MaxNum | Minimum | Maximum | CopySign => {
            ty.is_float()
        }
        _ => is_int(ty),
    }
}

fn unary_accepts(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        ByteSwap => ty.int_bits().is_some_and(|bits| bits.is_multiple_of(16)),
        Abs | Ctlz | Cttz | Ctpop | BitReverse => is_int(ty),
        _ => ty.is_float(),
    }
}

impl Verifier<'_> {
    pub(super) fn check_types(&self, value: Value) -> Result<(), String> {
        let node = &self.function[value];
        let args: smallvec::SmallVec<[Type; 4]> =
            node.args.iter().map(|&arg| self.function[arg].ty).collect();
        let list = |types: &mut dyn Iterator<Item = Type>| {
            let names: Vec<_> = types.map(|ty| self.module.aggregates.describe(ty)).collect();
            if names.is_empty() { "void".to_owned() } else { names.join(", ") }
        };
        match &node.op {
            Op::Return => {
                let results = || self.function.signature.results.iter().map(|result| result.ty);
                if !results().eq(args.iter().copied()) {
                    let (wanted, found) = (list(&mut results()), list(&mut args.iter().copied()));
                    return Err(format!("the function returns `{wanted}`, but this is `{found}`"));
                }
            }
            Op::Switch(switch) => {
                let mut seen = FxHashSet::default();
                let is_number = |key| matches!(key, &Constant::Bits(_) | &Constant::Wide(_));
                if !switch.cases.iter().all(|(key, _)| is_number(key) && seen.insert(key)) {
                    return Err("the cases of a switch must be distinct integers".to_owned());
                }
            }
            Op::VaStart if self.function.signature.variadic.is_none() => {
                return Err("`va_start` needs a variadic function".to_owned());
            }
            _ => {}
        }
        if self.accepts(&node.op, node.ty, &args) {
            return Ok(());
        }
        let result = match node.ty {
            Type::Void => String::new(),
            ty => format!(" and give `{}`", self.module.aggregates.describe(ty)),
        };
        let operands = list(&mut args.into_iter());
        Err(format!("`{}` cannot take `{operands}`{result}", print::mnemonic(&node.op)))
    }

    fn has_pointers(&self, ty: Type) -> bool {
        match ty.lane() {
            Some(Scalar::Int(32 | 64)) => self.dialect == Dialect::Lowered,
            lane => matches!(lane, Some(Scalar::Pointer(_))),
        }
    }

    fn accepts(&self, op: &Op, ty: Type, args: &[Type]) -> bool {
        let lowered = self.dialect == Dialect::Lowered;
        let all_same = args.iter().all(|&arg| arg == ty);
        match (op, args) {
            (Op::Phi(blocks), _) => all_same && blocks.len() == args.len(),
            (Op::Freeze, [_]) => all_same,
            (Op::Unary(op), [_]) => all_same && unary_accepts(*op, ty),
            (Op::Binary(op), [_, _]) => all_same && binary_accepts(*op, ty),
            (Op::FusedMultiplyAdd, [_, _, _]) => all_same && ty.is_float(),
            (Op::FunnelLeft | Op::FunnelRight, [_, _, _]) => all_same && is_int(ty),
            (Op::Overflows(_), &[a, b]) => a == b && is_int(a) && ty == a.with_int(1),
            (Op::IntCompare(_), &[a, b]) => {
                a == b && (is_int(a) || self.has_pointers(a)) && ty == a.with_int(1)
            }
            (Op::FloatCompare(_), &[a, b]) => a == b && a.is_float() && ty == a.with_int(1),
            (Op::Cast(cast), &[from]) => self.cast_accepts(*cast, from, ty),
            (Op::Select, &[condition, a, b]) => {
                a == ty && b == ty && (condition == Type::I1 || is_mask_for(condition, ty))
            }

            (Op::ExtractLane, &[vector, index]) => {
                vector.is_vector() && ty == vector.element() && is_scalar_int(index)
            }
            (Op::InsertLane, &[vector, lane, index]) => {
                vector == ty && ty.is_vector() && lane == ty.element() && is_scalar_int(index)
            }
            (Op::Shuffle(lanes), &[a, b]) => {
                (a.is_vector() && b.is_vector() && (a == b || lowered && a.lane() == b.lane()))
                    && ty == a.with_lanes(lanes.len() as u32)
                    && lanes.iter().flatten().all(|&lane| lane < a.lanes() + b.lanes())
            }
            (Op::Permute, &[vector, indices]) => {
                vector == ty && ty.is_vector() && indices == ty.with_int(32)
            }
            (Op::Reduce(op), &[ref start @ .., vector]) => {
                let ordered = matches!(op, BinaryOp::FAdd | BinaryOp::FMul);
                (vector.is_vector() && ty == vector.element() && binary_accepts(*op, ty))
                    && if ordered { start == [ty] } else { start.is_empty() }
            }
            (Op::ExtractMember(path), &[whole]) => self.member(whole, path) == Some(ty),
            (Op::InsertMember(path), &[whole, member]) => {
                whole == ty && self.member(whole, path) == Some(member)
            }

            (Op::Call(signature), &[callee, ref args @ ..]) => {
                self.is_pointer(callee) && call_accepts(signature, ty, args)
            }
            (Op::Invoke(signature, _), &[callee, ref args @ ..]) => {
                self.is_pointer(callee)
                    && ty == Type::Void
                    && call_accepts(signature, signature.result(), args)
            }
            (Op::InvokeResult, []) | (Op::LandingPad(_) | Op::Intrinsic(_), _) => ty != Type::Void,
            (Op::Splat, &[lane]) => ty.is_vector() && lane == ty.element(),
            (Op::Grid(..) | Op::ReadControl(_), []) => ty == Type::I32,
            (Op::Warp(WarpOp::Sync), _) => args == [Type::I32] && ty == Type::Void,
            (Op::Warp(WarpOp::Active), _) => args.is_empty() && ty == Type::I32,
            (Op::Warp(WarpOp::Ballot), _) => args == [Type::I32, Type::I1] && ty == Type::I32,
            (Op::Warp(_), _) => args == [Type::I32; 4] && ty == Type::I32,
            (Op::WriteControl(_), [Type::I32])
            | (Op::Trap | Op::Barrier | Op::Fence | Op::Jump(_) | Op::Unreachable, [])
            | (Op::Branch(..), [Type::I1])
            | (Op::Resume, [_])
            | (Op::Return, _) => ty == Type::Void,
            (Op::Switch(_), &[key]) => is_scalar_int(key),
            _ => self.memory_accepts(op, ty, args) || lowered && self.lowered_accepts(op, ty, args),
        }
    }

    fn is_pointer(&self, ty: Type) -> bool {
        self.has_pointers(ty) && !ty.is_vector()
    }

    fn memory_accepts(&self, op: &Op, ty: Type, args: &[Type]) -> bool {
        let is_void = ty == Type::Void;
        let (base, rest) = match (op, args) {
            (Op::Alloca { align, .. }, &[count]) => {
                return self.is_pointer(ty) && is_scalar_int(count) && align.is_power_of_two();
            }
            (Op::Offset { .. }, &[base, index]) => {
                let result = if index.is_vector() { base.with_lanes(index.lanes()) } else { base };
                return (self.has_pointers(base) && is_int(index) && ty == result)
                    && (!base.is_vector() || base == ty);
            }
            (Op::StackSave, []) => return self.is_pointer(ty),
            (_, [base, rest @ ..]) => (*base, rest),
            _ => return false,
        };
        let indexes = |indices: Type, vector: Type| is_int(indices) && same_shape(indices, vector);
        self.is_pointer(base)
            && op.read_access().is_none_or(|access| access.align.is_power_of_two())
            && match (op, rest) {
                (Op::Load(_) | Op::VaArg(_), []) => !is_void,
                (Op::Store(_), [_]) | (Op::StackRestore | Op::VaStart, []) => is_void,
                (Op::MaskedLoad(_), &[mask, old]) => old == ty && is_mask_for(mask, ty),
                (Op::MaskedStore(_), &[value, mask]) => is_void && is_mask_for(mask, value),
                (Op::Gather(..), &[indices, mask, old]) => {
                    old == ty && is_mask_for(mask, ty) && indexes(indices, ty)
                }
                (Op::Scatter(..), &[indices, value, mask]) => {
                    is_void && is_mask_for(mask, value) && indexes(indices, value)
                }
                (Op::Atomic(update, _), &[operand]) => {
                    (operand == ty && matches!(ty, Type::Scalar(_)))
                        && match update {
                            AtomicOp::Exchange => true,
                            AtomicOp::Nand => is_int(ty),
                            AtomicOp::Binary(op) => binary_accepts(*op, ty),
                        }
                }
                (Op::CompareExchange(_), &[expected, new]) => {
                    expected == new
                        && (ty == new || self.member(ty, &[0]) == Some(new))
                        && (is_scalar_int(new) || self.is_pointer(new))
                }
                (Op::MemoryCopy { .. }, &[from, bytes]) => {
                    is_void && self.is_pointer(from) && is_scalar_int(bytes)
                }
                (Op::MemorySet(_), &[Type::I8, bytes]) => is_void && is_scalar_int(bytes),
                (Op::VaCopy, &[from]) => is_void && self.is_pointer(from),
                _ => false,
            }
    }

    fn lowered_accepts(&self, op: &Op, ty: Type, args: &[Type]) -> bool {
        match (op, args) {
            (Op::MaskToBits, &[mask]) => ty == Type::I32 && is_mask_for(mask, mask),
            (Op::BitsToMask, [Type::I32]) => is_mask_for(ty, ty),
            (Op::LoadNarrow(..), &[pointer] | &[pointer, _]) => {
                self.is_pointer(pointer) && is_int(ty)
            }
            (Op::StoreNarrow(..), &[pointer, value] | &[pointer, value, _]) => {
                self.is_pointer(pointer) && is_int(value)
            }
            (Op::CallResult(_), [_]) => ty != Type::Void,
            (Op::Custom(_), [_, ..]) => {
                args.iter().all(|&it| it == ty) && ty.element() == Type::I32
            }
            (Op::Packed(..), [_] | [_, _]) => args.iter().all(|arg| arg.element() == Type::I32),
            (Op::VariadicArea, []) => self.is_pointer(ty),
            (Op::JumpTable(targets), [Type::I32]) => !targets.is_empty(),
            _ => false,
        }
    }

    fn cast_accepts(&self, cast: CastOp, from: Type, to: Type) -> bool {
        let (Some(source), Some(target)) = (from.lane(), to.lane()) else { return false };
        let [source_bits, target_bits] = [source, target].map(|s| s.bits(self.module.pointer_bits));
        let is_pointer = |lane| matches!(lane, Scalar::Pointer(_));
        let lanes_fit = match cast {
            CastOp::Bitcast => {
                return source_bits * from.lanes() == target_bits * to.lanes()
                    && (source == target || !is_pointer(source) && !is_pointer(target));
            }
            CastOp::Trunc => is_int(from) && is_int(to) && source_bits > target_bits,
            CastOp::ZExt | CastOp::SExt => is_int(from) && is_int(to) && source_bits < target_bits,
            CastOp::FpTrunc => from.is_float() && to.is_float() && source_bits > target_bits,
            CastOp::FpExt => from.is_float() && to.is_float() && source_bits < target_bits,
            CastOp::FpToUi | CastOp::FpToSi | CastOp::FpToUiSat | CastOp::FpToSiSat => {
                from.is_float() && is_int(to)
            }
            CastOp::UiToFp | CastOp::SiToFp => is_int(from) && to.is_float(),
            CastOp::PtrToInt => is_pointer(source) && is_int(to),
            CastOp::IntToPtr => is_int(from) && is_pointer(target),
            CastOp::AddressSpace { .. } => self.has_pointers(from) && self.has_pointers(to),
        };
        lanes_fit && same_shape(from, to)
    }

    fn member(&self, whole: Type, path: &[u32]) -> Option<Type> {
        path.first()?;
        path.iter().try_fold(whole, |ty, &index| match ty {
            Type::Aggregate(aggregate) => {
                self.module.aggregates[aggregate].member(index.into()).map(|member| member.0)
            }
            _ => None,
        })
    }
}

fn call_accepts(signature: &Signature, ty: Type, args: &[Type]) -> bool {
    ty == signature.result()
        && signature.params.iter().map(|param| param.ty).eq(args.iter().copied())
}
