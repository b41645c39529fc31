//! Each operation as an LLVM instruction or a call of an intrinsic.

use super::function::{FunctionPrinter, Naming};
use super::signature::function_attributes;
use super::{address_space, join};
use crate::keywords::*;
use crate::{
    Access, Attributes, BinaryOp, Block, CastOp, Definition, Flags, FunctionFlags, MemoryEffects,
    Node, Op, Scalar, Signature, Type, UnaryOp, Value,
};

/// LLVM's name for an operation: an opcode, or `llvm.` and an intrinsic. Failing that, our own.
pub(crate) fn mnemonic(op: &Op) -> String {
    match (opcode(op), intrinsic(op)) {
        (Some(opcode), _) => opcode.to_owned(),
        (_, Some(name)) => format!("llvm.{name}"),
        _ => format!("{op:?}"),
    }
}

fn opcode(op: &Op) -> Option<&'static str> {
    Some(match op {
        Op::Phi(_) => "phi",
        Op::Unary(UnaryOp::FNeg) => "fneg",
        Op::Binary(op) => name(BINARY, *op)?,
        Op::IntCompare(_) => "icmp",
        Op::FloatCompare(_) => "fcmp",
        Op::Cast(CastOp::AddressSpace { .. }) => "addrspacecast",
        Op::Cast(cast) => name(CASTS, *cast)?,
        Op::Select => "select",
        Op::Freeze => "freeze",
        Op::ExtractLane => "extractelement",
        Op::InsertLane => "insertelement",
        Op::Shuffle(_) => "shufflevector",
        Op::ExtractMember(_) => "extractvalue",
        Op::InsertMember(_) => "insertvalue",
        Op::Alloca { .. } => "alloca",
        Op::Offset { .. } => "getelementptr",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::Atomic(..) => "atomicrmw",
        Op::CompareExchange(_) => "cmpxchg",
        Op::Fence => "fence",
        Op::VaArg(_) => "va_arg",
        Op::Call(_) => "call",
        Op::Jump(_) | Op::Branch(..) => "br",
        Op::Invoke(..) => "invoke",
        Op::LandingPad(_) => "landingpad",
        Op::Resume => "resume",
        Op::Switch(_) => "switch",
        Op::Return => "ret",
        Op::Unreachable => "unreachable",
        _ => return None,
    })
}

fn intrinsic(op: &Op) -> Option<String> {
    let fixed = match op {
        Op::Unary(op) => name(UNARY_INTRINSICS, *op)?,
        Op::Binary(op) => name(BINARY_INTRINSICS, *op)?,
        Op::Overflows(op) => return Some(format!("{}.with.overflow", name(OVERFLOWS, *op)?)),
        Op::Reduce(op) => return Some(format!("vector.reduce.{}", name(REDUCTIONS, *op)?)),
        Op::Grid(query, axis) => {
            let (query, axis) = (name(GRID_QUERIES, *query)?, name(AXES, *axis)?);
            return Some(format!("nvvm.read.ptx.sreg.{query}.{axis}"));
        }
        Op::Warp(op) => return Some(format!("nvvm.{}", name(WARP_OPS, *op)?)),
        Op::ReadControl(_) => return Some(format!("{NYUZI}read_control_reg")),
        Op::WriteControl(_) => return Some(format!("{NYUZI}write_control_reg")),
        Op::FusedMultiplyAdd => "fma",
        Op::FunnelLeft => "fshl",
        Op::FunnelRight => "fshr",
        Op::Cast(CastOp::FpToSiSat) => "fptosi.sat",
        Op::Cast(CastOp::FpToUiSat) => "fptoui.sat",
        Op::MaskedLoad(_) => "masked.load",
        Op::MaskedStore(_) => "masked.store",
        Op::Gather(..) => "masked.gather",
        Op::Scatter(..) => "masked.scatter",
        Op::MemoryCopy { overlapping: false, .. } => "memcpy",
        Op::MemoryCopy { .. } => "memmove",
        Op::MemorySet(_) => "memset",
        Op::StackSave => "stacksave",
        Op::StackRestore => "stackrestore",
        Op::VaStart => "va_start",
        Op::VaCopy => "va_copy",
        Op::Trap => "trap",
        Op::Intrinsic(name) => name,
        Op::Barrier => "nvvm.barrier0",
        _ => return None,
    };
    Some(fixed.to_owned())
}

/// The flags that LLVM allows on this instruction, each after a space.
fn flags(node: &Node) -> String {
    use BinaryOp::*;
    let wrap = Flags::NUW | Flags::NSW;
    let fast = Flags::FAST;
    let allowed = match node.op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => wrap,
        Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
        Op::Binary(Or) => Flags::DISJOINT,
        Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
        Op::Offset { .. } => Flags::INBOUNDS,
        Op::FloatCompare(_) => fast,
        Op::Unary(_)
        | Op::Binary(_)
        | Op::FusedMultiplyAdd
        | Op::Reduce(_)
        | Op::Call(_)
        | Op::Select
        | Op::Phi(_)
            if node.ty.is_float() =>
        {
            fast
        }
        _ => Flags::empty(),
    };
    let present = FLAGS.iter().filter(|flag| (node.flags & allowed).contains(flag.1));
    present.flat_map(|flag| [" ", flag.0]).collect()
}

fn bytes(count: u64) -> String {
    if count == 1 { "i8".to_owned() } else { format!("[{count} x i8]") }
}

/// A type as the name of an intrinsic spells it.
fn mangled(ty: Type) -> String {
    let lane = match ty.lane() {
        Some(Scalar::Pointer(space)) => format!("p{space}"),
        Some(float) if float.is_float() => format!("f{}", float.bits(0)),
        _ => ty.element().to_string(),
    };
    if ty.is_vector() { format!(".v{}{lane}", ty.lanes()) } else { format!(".{lane}") }
}

/// What comes after the opcode of a memory instruction, and what comes at its end.
fn access_words(access: Access, atomic: &str) -> (String, String) {
    let ordering = name(ORDERINGS, access.ordering).map(|word| format!(" {word}"));
    let before = ordering.as_ref().map_or("", |_| atomic).to_owned();
    let volatile = if access.volatile { " volatile" } else { "" };
    (before + volatile, format!("{}, align {}", ordering.unwrap_or_default(), access.align))
}

/// An argument of an intrinsic: its type, and its attributes and value.
type Argument = (Type, String);

impl FunctionPrinter<'_, '_> {
    /// The text after `%name =`, if LLVM has any.
    pub(super) fn instruction(&mut self, block: Block, value: Value) -> Option<String> {
        let node = &self.function[value];
        let Some(opcode) = opcode(&node.op) else {
            return self.expansion(node).or_else(|| self.intrinsic_call(node));
        };
        let (ty, args) = (self.printer.ty(node.ty), &node.args[..]);
        let rest = match (&node.op, args) {
            (Op::Phi(sources), _) => {
                let entries = sources.iter().zip(args).flat_map(|(&source, &arg)| {
                    let entry = format!("[ {}, {} ]", self.operand(arg), self.block(source));
                    vec![entry; self.edges.get(&(source, block)).copied().unwrap_or(1)]
                });
                format!(" {ty} {}", join(entries))
            }
            (Op::Binary(_) | Op::IntCompare(_) | Op::FloatCompare(_), &[left, right]) => {
                let predicate = match node.op {
                    Op::IntCompare(predicate) => name(INT_PREDICATES, predicate),
                    Op::FloatCompare(outcomes) => Some(FLOAT_PREDICATES[outcomes.bits() as usize]),
                    _ => None,
                };
                let predicate = predicate.map(|word| format!(" {word}")).unwrap_or_default();
                format!("{predicate} {}, {}", self.typed(left), self.operand(right))
            }
            (Op::Cast(_), &[operand]) => format!(" {} to {ty}", self.typed(operand)),
            (Op::Shuffle(lanes), _) => {
                let lane =
                    |lane: &Option<u32>| lane.map_or("i32 undef".into(), |n| format!("i32 {n}"));
                let mask = join(lanes.iter().map(lane));
                format!(" {}, <{} x i32> <{mask}>", self.typed_list(args), lanes.len())
            }
            (Op::ExtractMember(path) | Op::InsertMember(path), _) => {
                format!(" {}, {}", self.typed_list(args), join(path.iter().map(u32::to_string)))
            }
            (Op::Alloca { size, align }, &[count]) => {
                let space = match node.ty {
                    Type::Scalar(Scalar::Pointer(space @ 1..)) => {
                        format!(",{}", address_space(space))
                    }
                    _ => String::new(),
                };
                format!(" {}, {}, align {align}{space}", bytes(*size), self.typed(count))
            }
            (Op::Offset { stride }, _) => format!(" {}, {}", bytes(*stride), self.typed_list(args)),
            (Op::Load(access), &[pointer]) => {
                let (before, after) = access_words(*access, " atomic");
                format!("{before} {ty}, {}{after}", self.typed(pointer))
            }
            (Op::Store(access), &[pointer, stored]) => {
                let (before, after) = access_words(*access, " atomic");
                format!("{before} {}{after}", self.typed_list(&[stored, pointer]))
            }
            (Op::Atomic(op, access), _) => {
                let (before, after) = access_words(*access, "");
                format!("{before} {} {}{after}", name(ATOMICS, *op)?, self.typed_list(args))
            }
            (Op::CompareExchange(access), _) => {
                let (before, after) = access_words(*access, "");
                let failure = match name(ORDERINGS, access.ordering)? {
                    "release" => "monotonic",
                    "acq_rel" => "acquire",
                    same => same,
                };
                let after = after.replacen(',', &format!(" {failure},"), 1);
                let operands = self.typed_list(args);
                if node.ty.lane().is_none() {
                    return Some(format!("cmpxchg{before} {operands}{after}"));
                }
                let pair = self.temporary(format!("cmpxchg{before} {operands}{after}"));
                return Some(format!("extractvalue {{ {ty}, i1 }} {pair}, 0"));
            }
            (Op::Fence, _) => " seq_cst".to_owned(),
            (Op::VaArg(_), &[list]) => format!(" {}, {ty}", self.typed(list)),
            (Op::Call(signature), &[callee, ref args @ ..]) => {
                self.call(signature, callee, args)?
            }
            (Op::Invoke(signature, targets), &[callee, ref args @ ..]) => {
                let [normal, pad] = targets.map(|it| self.block(it));
                format!(
                    "{} to label {normal} unwind label {pad}",
                    self.call(signature, callee, args)?
                )
            }
            (&Op::LandingPad(is_cleanup), _) => {
                let kind = |clause: Value| {
                    if self.function[clause].ty.lane().is_some() { "catch" } else { "filter" }
                };
                let kinds: Vec<_> = args.iter().map(|&clause| kind(clause)).collect();
                let clauses =
                    kinds.iter().zip(args).map(|(kind, &it)| format!(" {kind} {}", self.typed(it)));
                format!(
                    " {ty}{}{}",
                    if is_cleanup { " cleanup" } else { "" },
                    clauses.collect::<String>()
                )
            }
            (Op::Jump(target), _) => format!(" label {}", self.block(*target)),
            (&Op::Branch([taken, other], _), &[condition]) => {
                let (taken, other) = (self.block(taken), self.block(other));
                format!(" {}, label {taken}, label {other}", self.typed(condition))
            }
            (Op::Switch(switch), &[key]) => {
                let mut text =
                    format!(" {}, label {} [", self.typed(key), self.block(switch.default));
                for (case, target) in &switch.cases {
                    let case = self.printer.typed_constant(self.function[key].ty, case);
                    text += &format!("\n    {case}, label {}", self.block(*target));
                }
                text + "\n  ]"
            }
            (Op::Return, []) => " void".to_owned(),
            (_, []) => String::new(),
            _ => format!(" {}", self.typed_list(args)),
        };
        let returns_next = || matches!(self.function.blocks[block][..], [.., call, last] if call == value && self.function[last].op == Op::Return);
        let tail = match node.flags {
            flags if flags.contains(Flags::MUST_TAIL) && returns_next() => "musttail ",
            flags if flags.contains(Flags::TAIL) => "tail ",
            _ => "",
        };
        Some(format!("{tail}{opcode}{}{rest}", flags(node)))
    }

    /// What the optimiser makes that LLVM spells in several steps.
    fn expansion(&mut self, node: &Node) -> Option<String> {
        let ty = node.ty;
        match (&node.op, &node.args[..]) {
            (Op::Splat, &[scalar]) if self.naming == Naming::Lasting => {
                Some(format!("splat {} to {ty}", self.typed(scalar)))
            }
            (Op::Splat, &[scalar]) => {
                let scalar = self.typed(scalar);
                let first = self.temporary(format!("insertelement {ty} poison, {scalar}, i32 0"));
                Some(format!(
                    "shufflevector {ty} {first}, {ty} poison, {} zeroinitializer",
                    ty.with_int(32)
                ))
            }
            (&Op::Binary(op @ (BinaryOp::UMulHigh | BinaryOp::SMulHigh)), &[left, right]) => {
                let (bits, cast) =
                    (ty.int_bits()?, if op == BinaryOp::UMulHigh { "zext" } else { "sext" });
                let wide = ty.with_int(2 * bits);
                let [left, right] = [left, right].map(|operand| {
                    let operand = self.typed(operand);
                    self.temporary(format!("{cast} {operand} to {wide}"))
                });
                let product = self.temporary(format!("mul {wide} {left}, {right}"));
                let amount = self.printer.constant(wide, &crate::Constant::Bits(bits.into()));
                let high = self.temporary(format!("lshr {wide} {product}, {amount}"));
                Some(format!("trunc {wide} {high} to {ty}"))
            }
            _ => None,
        }
    }

    fn call(&mut self, signature: &Signature, callee: Value, args: &[Value]) -> Option<String> {
        let mut text = self.printer.results(signature);
        if let Some(named) = signature.variadic {
            let types =
                signature.params.get(..named as usize)?.iter().map(|p| self.printer.ty(p.ty));
            text += &format!(" ({})", join(types.chain(["...".to_owned()])));
        }
        let params = Some(&signature.params).filter(|params| params.len() == args.len())?;
        let args = join(params.iter().zip(args).map(|(param, &arg)| {
            format!("{} {}", self.printer.parameter(param), self.operand(arg))
        }));
        text += &format!(" {}({args})", self.operand(callee));
        if self.printer.is_complete {
            let (mut own, mut implied) = (signature.attributes.clone(), Attributes::default());
            let callee = self
                .function
                .as_symbol(callee)
                .map(|it| &self.printer.module.globals[it].definition);
            if let Some(Definition::Function(declared, _)) = callee {
                implied.inherit(&declared.attributes);
            }
            // LLVM lets only a function say that it is speculatable.
            own.flags -= implied.flags | FunctionFlags::SPECULATABLE;
            if own.memory.contains(implied.memory) {
                own.memory = MemoryEffects::all();
            }
            text += &function_attributes(&own);
        }
        Some(text)
    }

    fn intrinsic_call(&mut self, node: &Node) -> Option<String> {
        let mut args: Vec<Argument> =
            node.args.iter().map(|&arg| (self.function[arg].ty, self.operand(arg))).collect();
        let types: Vec<Type> = args.iter().map(|arg| arg.0).collect();
        let number = |value: u32| (Type::I32, value.to_string());
        let aligned =
            |arg: &mut Argument, to: Access| arg.1 = format!("align {} {}", to.align, arg.1);
        let overloads = match (&node.op, &types[..]) {
            (Op::Permute, _) => {
                let name = match (node.ty.lanes(), node.ty.is_float()) {
                    (8, float) => format!("x86.avx2.perm{}", if float { "ps" } else { "d" }),
                    (_, float) => format!("{NYUZI}shuffle{}", if float { "f" } else { "i" }),
                };
                return Some(self.declared_call(node, &node.ty.to_string(), &name, &args));
            }
            (Op::Unary(UnaryOp::Abs | UnaryOp::Ctlz | UnaryOp::Cttz), _) => {
                args.push((Type::I1, "false".to_owned()));
                vec![node.ty]
            }
            (Op::Overflows(_), &[operand, _]) => {
                let pair = format!("{{ {operand}, {} }}", node.ty);
                let name = intrinsic(&node.op)? + &mangled(operand);
                let call = self.declared_call(node, &pair, &name, &args);
                return Some(format!("extractvalue {pair} {}, 1", self.temporary(call)));
            }
            (Op::Cast(_), &[from]) => vec![node.ty, from],
            (Op::Reduce(_) | Op::StackRestore | Op::VaStart | Op::VaCopy, &[.., last]) => {
                vec![last]
            }
            (Op::MaskedLoad(access), &[pointer, ..]) => {
                args.insert(1, number(access.align));
                vec![node.ty, pointer]
            }
            (Op::MaskedStore(access), &[pointer, stored, _]) => {
                args.swap(0, 1);
                args.insert(2, number(access.align));
                vec![stored, pointer]
            }
            (Op::Gather(access, scale) | Op::Scatter(access, scale), &[base, indices, _, _]) => {
                let (element, operands) =
                    (bytes((*scale).into()), self.typed_list(&node.args[..2]));
                let pointers = base.with_lanes(indices.lanes());
                args[0] =
                    (pointers, self.temporary(format!("getelementptr {element}, {operands}")));
                args[1] = number(access.align);
                if node.ty == Type::Void {
                    args[..3].rotate_right(1);
                }
                vec![if node.ty == Type::Void { types[2] } else { node.ty }, pointers]
            }
            (Op::MemoryCopy { to, from, .. }, [_, _, _]) => {
                aligned(&mut args[0], *to);
                aligned(&mut args[1], *from);
                args.push((Type::I1, (to.volatile || from.volatile).to_string()));
                types
            }
            (Op::MemorySet(to), &[pointer, _, length]) => {
                aligned(&mut args[0], *to);
                args.push((Type::I1, to.volatile.to_string()));
                vec![pointer, length]
            }
            (&(Op::ReadControl(register) | Op::WriteControl(register)), _) => {
                args.insert(0, number(register.into()));
                vec![]
            }
            (Op::Intrinsic(_) | Op::Trap | Op::Barrier | Op::Warp(_) | Op::Grid(..), _) => vec![],
            _ => vec![node.ty],
        };
        let name = intrinsic(&node.op)? + &overloads.into_iter().map(mangled).collect::<String>();
        Some(self.declared_call(node, &node.ty.to_string(), &name, &args))
    }

    fn declared_call(
        &mut self,
        node: &Node,
        result: &str,
        name: &str,
        args: &[Argument],
    ) -> String {
        let types = join(args.iter().map(|arg| arg.0.to_string()));
        self.printer
            .intrinsics
            .insert(format!("llvm.{name}"), format!("declare {result} @llvm.{name}({types})"));
        let args = join(args.iter().map(|(ty, text)| format!("{ty} {text}")));
        format!("call{} {result} @llvm.{name}({args})", flags(node))
    }
}
