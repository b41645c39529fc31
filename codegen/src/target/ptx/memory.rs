//! The rules for addresses, memory and what the threads of a block do together.

use trilane_ir::{
    Access, AtomicOp, BinaryOp, CastOp, Definition, Extension, Global, Linkage, Op, Symbol, Type,
    WarpOp,
};
use trilane_isa::ptx::Space;

use super::Ptx;
use super::arithmetic::plain_mnemonic;
use super::op::{Argument, View};
use crate::description::{Head, Types};
use crate::machine::VReg;
use crate::select::{
    AddressMode, Base, Match, Pattern, Rules, Selector, address, any_operands, node, register,
};

/// LLVM's numbers for NVIDIA's address spaces.
pub(super) const GLOBAL: u32 = 1;
pub(super) const SHARED: u32 = trilane_ir::SHARED_SPACE;
const CONSTANT: u32 = 4;

/// Where the pointers of an address space point; `None` if they are generic.
fn state_space(space: u32) -> Option<Space> {
    match space {
        GLOBAL | CONSTANT => Some(Space::Global),
        SHARED => Some(Space::Shared),
        _ => None,
    }
}

/// Where a variable lives.
pub(super) fn home(variable: &Global) -> Space {
    state_space(variable.space).unwrap_or(Space::Global)
}

/// Whether a symbol is a weak declaration, which is null: PTX text is not linked any further.
pub(super) fn is_null(global: &Global) -> bool {
    !global.is_defined() && global.linkage == Linkage::Weak
}

fn is_variable(global: &Global) -> bool {
    matches!(global.definition, Definition::Variable(_)) && !is_null(global)
}

fn place() -> Pattern {
    let reach = -(1 << 23)..=(1 << 23) - 1;
    address(AddressMode { reach, indexed: false, frame: true, symbols: is_variable })
}

fn modifier(space: Option<Space>) -> String {
    space.map_or(String::new(), |space| space.to_string())
}

/// What makes a load or store visible to other threads. A thread's own memory needs nothing.
fn qualifiers(access: Access, space: Option<Space>) -> String {
    let volatile = !access.is_plain() && space != Some(Space::Local);
    format!("{}{}", if volatile { ".volatile" } else { "" }, modifier(space))
}

impl Selector<'_, Ptx> {
    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> VReg {
        let global = &self.module.globals[symbol];
        if is_null(global) {
            return self.produce_invariant(Type::I64, "mov.u64".into(), Argument::integer(offset));
        }
        let is_generic = is_variable(global) && state_space(global.space).is_none();
        let mnemonic = if is_generic { "cvta.global.u64" } else { "mov.u64" }.to_owned();
        if offset == 0 || is_variable(global) && i32::try_from(offset).is_ok() {
            return self.produce_invariant(Type::I64, mnemonic, Argument::Symbol(symbol, offset));
        }
        let start = self.produce_invariant(Type::I64, mnemonic, Argument::Symbol(symbol, 0));
        self.produce(Type::I64, "add.s64", [Argument::Register(start), Argument::integer(offset)])
    }

    /// The matched address, and the state space that it is known to be in.
    fn locate(&mut self, found: &Match, access: Access) -> (Argument, Option<Space>) {
        let offset = found.address.offset;
        match found.address.base {
            Base::Frame(area) => (Argument::Frame(area, offset), Some(Space::Local)),
            Base::Symbol(symbol) => {
                (Argument::Variable(symbol, offset), Some(home(&self.module.globals[symbol])))
            }
            Base::Value(base) => {
                (Argument::Pointer(self.register(base), offset), state_space(access.space))
            }
            Base::None => unreachable!("the pattern has an address"),
        }
    }

    fn produce_if(
        &mut self,
        guard: Option<(VReg, bool)>,
        ty: Type,
        mnemonic: String,
        inputs: &[Argument],
    ) -> VReg {
        let result = self.temporary(ty);
        self.guarded_line(guard, mnemonic, [&[Argument::Result(result)], inputs].concat());
        result
    }

    /// `atom` must not touch local memory. There no other thread can interfere, so a load and a
    /// store do; `update` gives the value to store. A generic address is tested at run time.
    fn atomic(
        &mut self,
        found: &Match,
        access: Access,
        operation: String,
        operands: Vec<Argument>,
        update: impl FnOnce(&mut Self, Argument) -> Argument,
    ) -> VReg {
        let (ty, (address, space)) = (self.ty(found.root()), self.locate(found, access));
        let mut is_local = None;
        if let (Argument::Pointer(base, _), None) = (&address, space) {
            is_local = Some(self.produce(Type::I1, "isspacep.local", [Argument::Register(*base)]));
        }
        let mut results = Vec::new();
        if matches!(space, None | Some(Space::Local)) {
            let guard = is_local.map(|predicate| (predicate, true));
            let suffix = format!("{}{}", modifier(space), View::Unsigned.of(ty));
            let old = self.produce_if(guard, ty, format!("ld{suffix}"), &[address.clone()][..]);
            let new = update(self, Argument::Register(old));
            self.guarded_line(guard, format!("st{suffix}"), vec![address.clone(), new]);
            results.push(old);
        }
        if space != Some(Space::Local) {
            let guard = is_local.map(|predicate| (predicate, false));
            let mnemonic = format!("atom{}.{operation}", modifier(space));
            results.push(self.produce_if(guard, ty, mnemonic, &[vec![address], operands].concat()));
        }
        let Some(is_local) = is_local else { return results[0] };
        let inputs = [results[0], results[1], is_local].map(Argument::Register);
        self.produce(ty, format!("selp{}", View::Bits.of(ty)), inputs)
    }
}

pub(super) fn add_rules(rules: &mut Rules<Ptx>) {
    for head in [Head::Load, Head::LoadNarrow] {
        rules.add("ld", 1, node(head, Types::SCALAR, [place()]), |s, m| {
            let ty = s.ty(m.root());
            let (access, element) = match s.function[m.root()].op {
                Op::Load(access) => (access, View::Unsigned.of(ty).to_string()),
                Op::LoadNarrow(access, bits, Extension::Sign) => (access, format!(".s{bits}")),
                Op::LoadNarrow(access, bits, _) => (access, format!(".u{bits}")),
                _ => unreachable!("the pattern is a load"),
            };
            let (address, space) = s.locate(m, access);
            let constant = access.space == CONSTANT && access.is_plain();
            let cache = if constant && space == Some(Space::Global) { ".nc" } else { "" };
            let result = s.produce(
                ty,
                format!("ld{}{cache}{element}", qualifiers(access, space)),
                [address],
            );
            if matches!(s.function[m.root()].op, Op::Load(_)) {
                s.may_join(ty, access);
            }
            result
        });
    }
    for head in [Head::Store, Head::StoreNarrow] {
        rules.add("st", 1, node(head, Types::VOID, [place(), register()]), |s, m| {
            let (access, element) = match s.function[m.root()].op {
                Op::Store(access) => (access, View::Unsigned.of(s.ty(m[1])).to_string()),
                Op::StoreNarrow(access, bits) => (access, format!(".u{bits}")),
                _ => unreachable!("the pattern is a store"),
            };
            let ((address, space), value) = (s.locate(m, access), s.input(m[1]));
            s.line(format!("st{}{element}", qualifiers(access, space)), vec![address, value]);
            if matches!(s.function[m.root()].op, Op::Store(_)) {
                s.may_join(s.ty(m[1]), access);
            }
        });
    }
    rules.add("cvta", 1, node(Head::AddressSpaceCast, Types::I64, [register()]), |s, m| {
        let Op::Cast(CastOp::AddressSpace { from, to }) = s.function[m.root()].op else {
            unreachable!("the pattern is a cast");
        };
        let (from, to, mut pointer) = (state_space(from), state_space(to), s.register(m[0]));
        for (name, space) in [("cvta", from), ("cvta.to", to)] {
            if let Some(space) = space.filter(|_| from != to) {
                let input = Argument::Register(pointer);
                pointer = s.produce(Type::I64, format!("{name}{space}.u64"), [input]);
            }
        }
        pointer
    });
    add_stack_rules(rules);
    add_thread_rules(rules);
}

fn add_stack_rules(rules: &mut Rules<Ptx>) {
    rules.add("alloca", 2, node(Head::Alloca, Types::I64, [register()]), |s, m| {
        let Op::Alloca { size, align } = s.function[m.root()].op else {
            unreachable!("the pattern is an alloca");
        };
        if align > 1 << 23 {
            s.refuse("PTX cannot align a dynamic alloca to more than 8 MiB");
        }
        let bytes = match (s.function.as_bits(m[0]), s.input(m[0])) {
            (Some(count), _) => Argument::integer(count.saturating_mul(size) as i64),
            (None, bytes) if s.ty(m[0]) == Type::I64 => bytes,
            (None, bytes) => Argument::Register(s.produce(Type::I64, "cvt.u64.u32", [bytes])),
        };
        let local = s.produce(Type::I64, "alloca.u64", [bytes, Argument::integer(align.into())]);
        s.produce(Type::I64, "cvta.local.u64", [Argument::Register(local)])
    });
    rules.add("stacksave", 1, node(Head::StackSave, Types::I64, []), |s, _| {
        s.produce(Type::I64, "stacksave.u64", [])
    });
    rules.add("stackrestore", 1, node(Head::StackRestore, Types::VOID, [register()]), |s, m| {
        let saved = Argument::Register(s.register(m[0]));
        s.line("stackrestore.u64", vec![saved]);
    });
}

fn add_thread_rules(rules: &mut Rules<Ptx>) {
    for (op, name, view) in [
        (None, "exch", View::Bits),
        (Some(BinaryOp::Add), "add", View::Unsigned),
        (Some(BinaryOp::Sub), "add", View::Unsigned),
        (Some(BinaryOp::FAdd), "add", View::Bits),
        (Some(BinaryOp::And), "and", View::Bits),
        (Some(BinaryOp::Or), "or", View::Bits),
        (Some(BinaryOp::Xor), "xor", View::Bits),
        (Some(BinaryOp::UMin), "min", View::Unsigned),
        (Some(BinaryOp::UMax), "max", View::Unsigned),
        (Some(BinaryOp::SMin), "min", View::Signed),
        (Some(BinaryOp::SMax), "max", View::Signed),
    ] {
        let head = Head::Atomic(op.map_or(AtomicOp::Exchange, AtomicOp::Binary));
        rules.add("atom", 1, node(head, Types::SCALAR, [place(), register()]), move |s, m| {
            let Op::Atomic(_, access) = s.function[m.root()].op else {
                unreachable!("the pattern is an atomic");
            };
            let (ty, value) = (s.ty(m.root()), s.input(m[1]));
            let mut operand = value.clone();
            if op == Some(BinaryOp::Sub) {
                let negate = format!("neg{}", View::Signed.of(ty));
                operand = Argument::Register(s.produce(ty, negate, [operand]));
            }
            s.atomic(m, access, format!("{name}{}", view.of(ty)), vec![operand], |s, old| match op
                .and_then(|op| plain_mnemonic(op, ty))
            {
                Some(mnemonic) => Argument::Register(s.produce(ty, mnemonic, [old, value])),
                None => value,
            })
        });
    }
    let pattern = node(Head::CompareExchange, Types::INT, [place(), register(), register()]);
    rules.add("atom.cas", 1, pattern, |s, m| {
        let Op::CompareExchange(access) = s.function[m.root()].op else {
            unreachable!("the pattern is a compare-exchange");
        };
        let (ty, expected, new) = (s.ty(m.root()), s.input(m[1]), s.input(m[2]));
        let bits = View::Bits.of(ty);
        s.atomic(m, access, format!("cas{bits}"), vec![expected.clone(), new.clone()], |s, old| {
            let equal = s.produce(Type::I1, format!("setp.eq{bits}"), [old.clone(), expected]);
            let inputs = [new, old, Argument::Register(equal)];
            Argument::Register(s.produce(ty, format!("selp{bits}"), inputs))
        })
    });
    rules.add("membar", 1, node(Head::Fence, Types::VOID, []), |s, _| s.line("membar.sys", vec![]));
    rules.add("bar.sync", 1, node(Head::Barrier, Types::VOID, []), |s, _| {
        s.line("bar.sync", vec![Argument::integer(0)]);
    });
    rules.add("warp", 1, any_operands(Head::Warp), |s, m| {
        let Op::Warp(op) = s.function[m.root()].op else { unreachable!("the pattern says so") };
        let mut inputs = s.inputs(&m.leaves);
        // PTX has the members last.
        let members = inputs.len().min(1);
        inputs.rotate_left(members);
        let mnemonic = match op {
            WarpOp::ShuffleUp => "shfl.sync.up.b32",
            WarpOp::ShuffleDown => "shfl.sync.down.b32",
            WarpOp::ShuffleButterfly => "shfl.sync.bfly.b32",
            WarpOp::ShuffleIndex => "shfl.sync.idx.b32",
            WarpOp::Ballot => "vote.sync.ballot.b32",
            WarpOp::Active => "activemask.b32",
            WarpOp::Sync => return s.line("bar.warp.sync", inputs),
        };
        let result = s.produce(Type::I32, mnemonic, inputs);
        s.define(m.root(), result);
    });
    rules.add("special register", 1, node(Head::Grid, Types::I32, []), |s, m| {
        let Op::Grid(query, axis) = s.function[m.root()].op else {
            unreachable!("the pattern is a query of the grid");
        };
        let register = ["tid", "ntid", "ctaid", "nctaid"][query as usize];
        let name = Argument::name(format!("%{register}.{}", ["x", "y", "z"][axis as usize]));
        s.produce_invariant(Type::I32, "mov.u32".into(), name)
    });
}
