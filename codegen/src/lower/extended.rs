//! `x86_fp80`, which is `long double` on x86.
//!
//! A value becomes an `i80` with the same bits. Arithmetic becomes calls of `trilane.x87.*`, which
//! the target expands in place, or of the C library. As the ABI has it, an argument travels in
//! memory, and a result on the x87's stack: the callee pushes it, and the caller pops it.

use rustc_hash::FxHashMap;
use trilane_ir::{
    Access, Aggregate, AggregateLayout, Attributes, BinaryOp, Build, Builder, CastOp, Definition,
    Error, Flags, FloatPredicate, Function, IntPredicate, Module, Node, Op, Parameter, Scalar,
    Signature, Type, UnaryOp, Value,
};

use super::intrinsic::{Expander, Library};
use crate::description::Facilities;

const EXTENDED: Type = Type::Scalar(Scalar::Extended);
const BITS: Type = Type::int(80);
/// The size and alignment of an argument.
const SLOT: (u32, u32) = (16, 16);

/// The aggregates that hold such a float, each with the one that holds its bits.
struct Retyping(FxHashMap<Aggregate, Aggregate>);

impl Retyping {
    fn new(module: &mut Module) -> Retyping {
        let mut retyping = Retyping(FxHashMap::default());
        for (old, mut layout) in
            Vec::from_iter(module.aggregates.iter().map(|it| (it.0, it.1.clone())))
        {
            match &mut layout {
                AggregateLayout::Struct { fields, .. } => {
                    fields.iter_mut().for_each(|it| it.0 = retyping.of(it.0))
                }
                AggregateLayout::Array { element, .. } => *element = retyping.of(*element),
            }
            retyping
                .0
                .extend(Some((old, module.aggregates.intern(layout))).filter(|it| it.0 != it.1));
        }
        retyping
    }

    fn of(&self, ty: Type) -> Type {
        match ty {
            EXTENDED => BITS,
            Type::Aggregate(it) => Type::Aggregate(self.0.get(&it).copied().unwrap_or(it)),
            _ => ty,
        }
    }

    fn changes(&self, ty: Type) -> bool {
        self.of(ty) != ty
    }

    fn signature(&self, signature: &Signature) -> Signature {
        let mut new = signature.clone();
        if new.params.iter().chain(&new.results).any(|it| self.changes(it.ty)) {
            new.attributes.memory = Attributes::default().memory;
            new.results.retain(|it| !self.changes(it.ty));
            for parameter in &mut new.params {
                *parameter = match parameter.ty {
                    EXTENDED => Parameter { by_value: Some(SLOT), ..Parameter::new(Type::PTR) },
                    ty => Parameter { ty: self.of(ty), ..*parameter },
                };
            }
        }
        new
    }
}

pub(super) fn lower(module: &mut Module, facilities: Facilities) -> Result<(), Error> {
    let retyping = Retyping::new(module);
    for symbol in module.globals.keys() {
        let uses_it = |body: &Function| {
            (0..body.value_count() as u32)
                .map(|it| &body[Value::from_u32(it)])
                .any(|it| retyping.changes(it.ty))
        };
        if !module.globals[symbol].body().is_some_and(uses_it) {
            if let Definition::Function(signature, None) = &mut module.globals[symbol].definition {
                *signature = retyping.signature(signature);
            }
            continue;
        }
        if !facilities.contains(Facilities::X87) {
            let global = &module.globals[symbol];
            let message =
                format!("in @{}: the type `x86_fp80` is not supported, except on x86", global.name);
            return Err(Error::new(message, module.place(global.origin).cloned()));
        }
        module
            .edit_body(symbol, |module, function| lower_function(module, function, &retyping))
            .transpose()?;
    }
    Ok(())
}

fn lower_function(
    module: &mut Module,
    function: &mut Function,
    retyping: &Retyping,
) -> Result<(), Error> {
    let types = Vec::from_iter(
        (0..function.value_count() as u32).map(|it| function[Value::from_u32(it)].ty),
    );
    let was = |value: Value| types.get(value.as_u32() as usize).copied().unwrap_or(Type::Void);
    function.rewrite_nodes(|node| node.ty = retyping.of(node.ty));
    function.signature = retyping.signature(&function.signature);
    let mut library = Library::default();
    let mut builder = Builder::new(module, &mut *function);
    for (index, old) in
        builder.function.params.clone().into_iter().enumerate().filter(|it| was(it.1) == EXTENDED)
    {
        let address = builder.renew_parameter(index);
        builder.function[address].ty = Type::PTR;
        let value = builder.emit_in_prologue(Op::Load(Access::aligned(SLOT.1)), BITS, &[address]);
        builder.replace(old, value);
    }
    builder.try_rewrite(|builder, value| {
        let node = builder.function[value].clone();
        let is_invoke = matches!(&node.op, Op::Invoke(it, _) if retyping.changes(it.result()));
        if !is_invoke && !node.args.iter().chain([&value]).any(|&it| retyping.changes(was(it))) {
            return Ok(true);
        }
        let mut x87 = X87(Expander { builder, library: &mut library });
        match x87.instruction(value, &node, &was, retyping) {
            Some(new) if new == value => Ok(true),
            Some(new) => {
                builder.replace(value, new);
                Ok(false)
            }
            None => Err(Error::new(
                "this operation is not supported on `x86_fp80`",
                builder.module.place(node.origin).cloned(),
            )),
        }
    })?;
    builder.finish();
    library.declare_in(module);
    Ok(())
}

struct X87<'a, 'm>(Expander<'a, 'm>);

impl X87<'_, '_> {
    /// What stands for `value`, which may be itself.
    fn instruction(
        &mut self,
        value: Value,
        node: &Node,
        was: &dyn Fn(Value) -> Type,
        retyping: &Retyping,
    ) -> Option<Value> {
        let (ty, args) = (node.ty, &node.args[..]);
        Some(match &node.op {
            Op::Call(signature) | Op::Invoke(signature, _) => {
                let pass =
                    |&arg: &Value| if was(arg) == EXTENDED { self.in_memory(arg) } else { arg };
                let (args, lowered) =
                    (args.iter().map(pass).collect(), retyping.signature(signature).into());
                let call = &mut self.0.builder.function[value];
                (call.args, call.flags) = (args, Flags::empty());
                let (Op::Call(own) | Op::Invoke(own, _)) = &mut call.op else { return None };
                *own = lowered;
                if !retyping.changes(was(value)) {
                    return Some(value);
                }
                let call = Node { ty: Type::Void, ..call.clone() };
                self.0.builder.insert(call);
                self.pop(ty)?
            }
            Op::InvokeResult => self.pop(ty)?,
            Op::Return => {
                self.push(args[0])?;
                self.0.builder.function[value].args.clear();
                value
            }
            Op::Unary(op) => self.unary(*op, args[0])?,
            Op::Binary(op) => self.binary(*op, args[0], args[1])?,
            Op::FusedMultiplyAdd => self.call_c("fmal", args)?,
            Op::FloatCompare(predicate) => self.compare(*predicate, args),
            Op::Cast(op) => self.convert(*op, args[0], ty)?,
            Op::VaArg(_) | Op::Atomic(..) => return None,
            _ => value,
        })
    }

    fn in_memory(&mut self, value: Value) -> Value {
        let slot = self.0.builder.alloca(SLOT.0.into(), SLOT.1);
        self.0.store(slot, value, Access::aligned(SLOT.1));
        slot
    }

    fn effect(
        &mut self,
        name: &str,
        result: Type,
        args: &[Value],
        attributes: Attributes,
    ) -> Value {
        let signature = Signature::new(args.iter().map(|&it| self.0.ty(it)), result);
        self.0.call_library(
            &format!("trilane.x87.{name}"),
            Signature { attributes, ..signature },
            args,
        )
    }

    fn compute(&mut self, name: &str, result: Type, args: &[Value]) -> Value {
        self.effect(name, result, args, Attributes::pure())
    }

    /// Whether `ty` is that of a complex number, whose real part is on top of the stack.
    fn is_pair(&self, ty: Type) -> bool {
        let Type::Aggregate(it) = ty else { return false };
        [0, 1, 2].map(|index| self.0.builder.module.aggregates[it].member(index).map(|it| it.0))
            == [Some(BITS), Some(BITS), None]
    }

    fn push(&mut self, value: Value) -> Option<()> {
        if self.is_pair(self.0.ty(value)) {
            return [1, 0].into_iter().try_for_each(|index| {
                let part = self.0.emit(Op::ExtractMember([index].into()), BITS, &[value]);
                self.push(part)
            });
        }
        (self.0.ty(value) == BITS)
            .then(|| _ = self.effect("push", Type::Void, &[value], Attributes::default()))
    }

    fn pop(&mut self, ty: Type) -> Option<Value> {
        if self.is_pair(ty) {
            let [real, imaginary] = [self.pop(BITS)?, self.pop(BITS)?];
            return Some(self.0.pair(ty, real, imaginary));
        }
        (ty == BITS).then(|| self.effect("pop", BITS, &[], Attributes::default()))
    }

    /// Calls a function of the C library that takes and gives such floats.
    fn call_c(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let parameter = Parameter { by_value: Some(SLOT), ..Parameter::new(Type::PTR) };
        let args: Vec<_> = args.iter().map(|&it| self.in_memory(it)).collect();
        self.0.call_library(
            name,
            Signature { params: vec![parameter; args.len()], ..Signature::default() },
            &args,
        );
        self.pop(BITS)
    }

    fn sign(&mut self, value: Value) -> Value {
        let bit = self.0.lshr(value, 79);
        self.0.shl(bit, 79)
    }

    fn unary(&mut self, op: UnaryOp, value: Value) -> Option<Value> {
        let name = match op {
            UnaryOp::Sqrt => return Some(self.compute("sqrt", BITS, &[value])),
            UnaryOp::FNeg | UnaryOp::FAbs => {
                let signed = if op == UnaryOp::FNeg { self.0.number(BITS, -1) } else { value };
                let sign = self.sign(signed);
                return Some(self.0.xor(value, sign));
            }
            UnaryOp::Floor => "floorl",
            UnaryOp::Ceil => "ceill",
            UnaryOp::Trunc => "truncl",
            UnaryOp::Round => "roundl",
            UnaryOp::RoundEven => "rintl",
            _ => return None,
        };
        self.call_c(name, &[value])
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let name = match op {
            BinaryOp::FAdd => "add",
            BinaryOp::FSub => "subtract",
            BinaryOp::FMul => "multiply",
            BinaryOp::FDiv => "divide",
            BinaryOp::FRem => return self.call_c("fmodl", &[left, right]),
            BinaryOp::MinNum => return self.call_c("fminl", &[left, right]),
            BinaryOp::MaxNum => return self.call_c("fmaxl", &[left, right]),
            BinaryOp::CopySign => {
                let (magnitude, sign) = (self.unary(UnaryOp::FAbs, left)?, self.sign(right));
                return Some(self.0.or(magnitude, sign));
            }
            _ => return None,
        };
        Some(self.compute(name, BITS, &[left, right]))
    }

    fn compare(&mut self, predicate: FloatPredicate, args: &[Value]) -> Value {
        // The carry, parity and zero flags, where `lahf` leaves them.
        const OUTCOMES: [(FloatPredicate, i32); 4] = [
            (FloatPredicate::GREATER, 0),
            (FloatPredicate::LESS, 0x100),
            (FloatPredicate::EQUAL, 0x4000),
            (FloatPredicate::UNORDERED, 0x4500),
        ];
        let flags = self.compute("compare", Type::I32, args);
        let flags = self.0.and(flags, 0x4500);
        OUTCOMES.iter().filter(|it| predicate.contains(it.0)).fold(
            self.0.number(Type::I1, 0),
            |holds, outcome| {
                let is_it = self.0.compare(IntPredicate::Eq, flags, outcome.1);
                self.0.or(holds, is_it)
            },
        )
    }

    fn convert(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        let from = self.0.ty(value);
        Some(match op {
            CastOp::Bitcast => self.0.bitcast(value, to),
            CastOp::FpExt => {
                let double = self.0.cast(CastOp::FpExt, value, Type::F64);
                let bits = self.0.to_bits(double);
                self.compute("from_double", BITS, &[bits])
            }
            CastOp::FpTrunc => {
                let name = [(Type::F64, "to_double"), (Type::F32, "to_float")]
                    .iter()
                    .find(|it| it.0 == to)?
                    .1;
                let bits = self.compute(name, to.with_int(to.lane()?.bits(0)), &[value]);
                self.0.bitcast(bits, to)
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                self.integer_to_float(value, op == CastOp::SiToFp, from.int_bits()?)?
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                self.float_to_integer(value, op == CastOp::FpToSi, to)?
            }
            _ => return None,
        })
    }

    fn power_of_two(&mut self, exponent: i32) -> Value {
        let bits = self.0.number(Type::F64, 2f64.powi(exponent));
        self.convert(CastOp::FpExt, bits, BITS).unwrap_or(bits)
    }

    /// The x87 reads 64 signed bits. Of any more, the high part and the low are each exact.
    fn integer_to_float(&mut self, value: Value, is_signed: bool, bits: u32) -> Option<Value> {
        if bits < 64 || bits == 64 && is_signed {
            let word = self.0.resize(value, Type::I64, is_signed);
            return Some(self.compute("from_integer", BITS, &[word]));
        }
        let half = if bits == 64 { 32 } else { 64 };
        let high =
            self.0.binary(if is_signed { BinaryOp::AShr } else { BinaryOp::LShr }, value, half);
        let [high, low] = [high, value].map(|it| self.0.trunc(it, Type::int(half)));
        let high = self.integer_to_float(high, is_signed, half).filter(|_| bits <= 128)?;
        let (low, scale) =
            (self.integer_to_float(low, false, half)?, self.power_of_two(half as i32));
        let high = self.compute("multiply", BITS, &[high, scale]);
        Some(self.compute("add", BITS, &[high, low]))
    }

    fn float_to_integer(&mut self, value: Value, is_signed: bool, to: Type) -> Option<Value> {
        if to.int_bits()? < 64 + u32::from(is_signed) {
            let word = self.compute("to_integer", Type::I64, &[value]);
            return Some(self.0.trunc(word, to));
        }
        // The significand is a whole number, to be shifted by the exponent less 63.
        let wide = Type::int(to.int_bits()?.max(128));
        let (digits, top) = (self.0.trunc(value, Type::I64), self.0.lshr(value, 64));
        let (digits, top) = (self.0.zext(digits, wide), self.0.zext(top, wide));
        let exponent = self.0.and(top, 0x7fff);
        let up = self.0.binary(BinaryOp::USubSat, exponent, 16383 + 63);
        let limit = self.0.number(wide, 16383 + 63);
        let down = self.0.binary(BinaryOp::USubSat, limit, exponent);
        let down = self.0.binary(BinaryOp::UMin, down, 64);
        let whole = self.0.lshr(digits, down);
        let magnitude = self.0.shl(whole, up);
        let (is_negative, negated) =
            (self.0.compare(IntPredicate::Ugt, top, 0x7fff), self.0.sub_from(0, magnitude));
        let signed = self.0.select(is_negative, negated, magnitude);
        Some(self.0.trunc(signed, to))
    }
}
