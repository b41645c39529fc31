//! Which writes can change what a load reads.
//!
//! An address is traced to the object that it is based on, and to a root pointer with a known
//! remainder beyond it. Two accesses are apart if their objects differ, if they share a root and
//! their bytes cannot meet, or if their types in the source differ. Address spaces prove nothing: any two may be views of one memory.

use cranelift_entity::{EntitySet, SecondaryMap};
use trilane_ir::{
    Access, AliasTag, Block, Constant, Definition, Function, FunctionFlags, MemoryEffects, Module,
    Op, Parameter, ParameterFlags, Scalar, Signature, Symbol, Type, Value, Variable,
};

use super::bits::{self, size_in_bits};

/// How many steps of address arithmetic are looked through.
const MAX_STEPS: usize = 8;
/// Offsets and sizes below this cannot wrap round when two are added.
const NEAR: u64 = 1 << 30;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Object {
    #[default]
    Unknown,
    /// Whatever the caller passed, which is never in this function's frame.
    Argument,
    Stack(Value),
    /// What a `noalias` parameter or result points to. No pointer reaches it but those made from that.
    Unique(Value),
    Global(Symbol),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Anchor {
    Value(Value),
    Symbol(Symbol),
}

/// The bytes that an instruction touches.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    object: Object,
    bytes: Option<u64>,
    /// The address is exactly this far past this pointer.
    exact: (Anchor, i64),
    /// And this far past this one, plus some multiple of `period`, a power of two.
    rough: (Anchor, i64),
    period: u64,
    /// The most that those multiples can come to, if none can be negative.
    reach: Option<u64>,
    tag: Option<AliasTag>,
}

impl Location {
    /// For a load that is to move past later stores, which may give its memory a new type.
    pub(crate) fn untyped(self) -> Location {
        Location { tag: None, ..self }
    }
}

/// What an instruction may do to memory.
#[derive(Clone, Copy)]
pub(crate) enum Write {
    At(Location),
    /// Anything that a callee or another thread could do.
    Shared,
    /// Even to the function's private variables.
    Anything,
}

pub(crate) struct Aliases<'a> {
    module: &'a Module,
    objects: SecondaryMap<Value, Object>,
    /// The allocas and unique pointers whose address goes anywhere but to an access.
    escaped: EntitySet<Value>,
}

impl<'a> Aliases<'a> {
    /// `order` holds the reachable blocks, each after those that dominate it.
    pub(crate) fn new(module: &'a Module, function: &Function, order: &[Block]) -> Self {
        let objects = function.per_value();
        let mut aliases = Aliases { module, objects, escaped: EntitySet::new() };
        let instructions = || order.iter().flat_map(|&block| &function.blocks[block]).copied();
        let mut is_any_tracked = false;
        for (&value, parameter) in function.params.iter().zip(&function.signature.params) {
            is_any_tracked |= is_unique(parameter);
            aliases.objects[value] =
                if is_unique(parameter) { Object::Unique(value) } else { Object::Argument };
        }
        for value in instructions() {
            aliases.objects[value] = aliases.derive(function, value);
            is_any_tracked |=
                matches!(aliases.objects[value], Object::Stack(_) | Object::Unique(_));
        }
        for value in instructions().filter(|_| is_any_tracked) {
            for (index, &arg) in function[value].args.iter().enumerate() {
                if let Object::Stack(root) | Object::Unique(root) = aliases.objects[arg]
                    && aliases.objects[value] != aliases.objects[arg]
                    && !only_accesses(&function[value].op, index)
                {
                    aliases.escaped.insert(root);
                }
            }
        }
        aliases
    }

    fn derive(&self, function: &Function, value: Value) -> Object {
        let node = &function[value];
        let sources = match node.op {
            _ if node.ty.is_vector() => return Object::Unknown,
            Op::Alloca { .. } => return Object::Stack(value),
            Op::Call(ref call) if call.results.first().is_some_and(is_unique) => {
                return Object::Unique(value);
            }
            Op::Offset { .. } => &node.args[..1],
            Op::Select => &node.args[1..],
            Op::Phi(_) => &node.args[..],
            _ => return Object::Unknown,
        };
        // A pointer that only steps on from itself stays in the object where it began.
        let steps_on = |source: Value| {
            let back = |&it: &Value| {
                matches!(function[it].op, Op::Offset { .. }).then(|| function[it].args[0])
            };
            matches!(node.op, Op::Phi(_))
                && std::iter::successors(Some(source), back).take(MAX_STEPS).any(|it| it == value)
        };
        let mut objects =
            sources.iter().filter(|&&it| !steps_on(it)).map(|&it| self.object(function, it));
        objects.next().filter(|&first| objects.all(|other| other == first)).unwrap_or_default()
    }

    fn object(&self, function: &Function, pointer: Value) -> Object {
        match function[pointer].op {
            // Two declarations may be names for one place.
            Op::Const(Constant::Address(symbol, _)) if self.variable(symbol).is_some() => {
                Object::Global(symbol)
            }

            _ => self.objects[pointer],
        }
    }

    /// The definition of a variable, if no other can take its place.
    fn variable(&self, symbol: Symbol) -> Option<&'a Variable> {
        let global = &self.module.globals[symbol];
        global.variable().filter(|_| !global.linkage.is_interposable())
    }

    fn locate(&self, function: &Function, mut pointer: Value, bytes: Option<u64>) -> Location {
        let object = self.object(function, pointer);
        let (mut exact, mut offset, mut period, mut reach) = (None, 0i64, NEAR, Some(0u64));
        for _ in 0..MAX_STEPS {
            let Op::Offset { stride } = function[pointer].op else { break };
            let index = function[pointer].args[1];
            if let Some(steps) = function.as_signed(index) {
                offset = offset.wrapping_add(steps.wrapping_mul(stride as i64));
            } else {
                exact.get_or_insert((Anchor::Value(pointer), offset));
                let most = bits::possible(function, index);
                let zeros = stride.trailing_zeros() + most.trailing_zeros();
                period = period.min(1 << zeros.min(30));
                let positive = bits::width(function, index).is_some_and(|it| most >> (it - 1) == 0);
                let further = most.checked_mul(stride).filter(|_| positive);
                reach = reach.zip(further).and_then(|(a, b)| a.checked_add(b));
            }
            pointer = function[pointer].args[0];
        }
        let rough = match function.as_constant(pointer) {
            Some(&Constant::Address(symbol, addend)) => {
                (Anchor::Symbol(symbol), offset.wrapping_add(addend))
            }
            _ => (Anchor::Value(pointer), offset),
        };
        let bytes = bytes.filter(|&bytes| bytes < NEAR);
        Location { object, bytes, exact: exact.unwrap_or(rough), rough, period, reach, tag: None }
    }

    fn bytes_of(&self, function: &Function, value: Value) -> Option<u64> {
        size_in_bits(function[value].ty, self.module.pointer_bits).map(|bits| bits.div_ceil(8))
    }

    /// What a plain load reads.
    pub(crate) fn read(&self, function: &Function, load: Value) -> Option<Location> {
        let Op::Load(access @ Access { tag, .. }) = function[load].op else { return None };
        let (pointer, bytes) = (function[load].args[0], self.bytes_of(function, load));
        access.is_plain().then(|| Location { tag, ..self.locate(function, pointer, bytes) })
    }

    /// What an instruction may write, if anything.
    pub(crate) fn write(&self, function: &Function, instruction: Value) -> Option<Write> {
        let node = &function[instruction];
        let (access, bytes) = match node.op {
            Op::Store(access) => (access, self.bytes_of(function, node.args[1])),
            Op::MaskedStore(access) => (access, None),
            Op::MemorySet(to) => (to, function.as_bits(node.args[2])),
            Op::MemoryCopy { to, from, .. } if from.is_plain() => {
                (to, function.as_bits(node.args[2]))
            }
            Op::MemoryCopy { .. } | Op::StackRestore => return Some(Write::Anything),
            ref op if !op.may_write() => return None,
            Op::Call(ref signature) => {
                return self.written_by_call(function, instruction, signature);
            }
            _ => return Some(Write::Shared),
        };
        Some(match access.is_plain() {
            true => Write::At(Location {
                tag: access.tag,
                ..self.locate(function, node.args[0], bytes)
            }),
            false => Write::Anything,
        })
    }

    fn written_by_call(
        &self,
        function: &Function,
        call: Value,
        signature: &Signature,
    ) -> Option<Write> {
        let effects = signature.attributes.memory;
        // Another thread may write while this one waits in the call.
        if effects.contains(MemoryEffects::WRITES_OTHER)
            || signature.has(FunctionFlags::CONVERGENT | FunctionFlags::RETURNS_TWICE)
        {
            return Some(Write::Shared);
        }
        let declared = match function.callee(call).map(|it| &self.module.globals[it].definition) {
            Some(Definition::Function(declared, _)) => &declared.params[..],
            _ => &[],
        };
        let may_be_written = |&(index, own): &(usize, &Parameter)| {
            let flags = own.flags | declared.get(index).map_or(own.flags, |it| it.flags);
            effects.contains(MemoryEffects::WRITES_ARGUMENTS)
                && matches!(own.ty.lane(), None | Some(Scalar::Pointer(_)))
                && !flags.intersects(ParameterFlags::READONLY | ParameterFlags::READNONE)
        };
        let mut written = signature.params.iter().enumerate().filter(may_be_written);
        Some(match (written.next()?, written.next()) {
            ((index, only), None) if matches!(only.ty, Type::Scalar(_)) => {
                Write::At(self.locate(function, function[call].args[index + 1], None))
            }
            _ => Write::Shared,
        })
    }

    /// Whether nothing can ever change these bytes.
    pub(crate) fn is_constant(&self, read: &Location) -> bool {
        matches!(read.object, Object::Global(it) if self.variable(it).is_some_and(|it| it.constant))
    }

    pub(crate) fn may_change(&self, write: &Write, read: &Location) -> bool {
        let written = match write {
            _ if self.is_constant(read) => return false,
            Write::Anything => return true,
            // The threads of a GPU block share what their `restrict` parameters point to.
            Write::Shared => {
                return matches!(read.object, Object::Unique(_)) || !self.is_private(read.object);
            }
            Write::At(written) => written,
        };
        // Through one pointer, the program can only mean to pun types.
        let types_fit =
            || written.exact.0 == read.exact.0 || self.module.may_alias(written.tag, read.tag);
        self.may_share(written.object, read.object) && may_meet(written, read) && types_fit()
    }

    fn is_private(&self, object: Object) -> bool {
        matches!(object, Object::Stack(root) | Object::Unique(root) if !self.escaped.contains(root))
    }

    fn may_share(&self, one: Object, other: Object) -> bool {
        match (one, other) {
            (a, b) if a == b => true,
            (Object::Unknown, other) | (other, Object::Unknown) => !self.is_private(other),
            (Object::Argument, other) | (other, Object::Argument) => {
                matches!(other, Object::Global(_))
            }
            _ => false,
        }
    }

    /// Whether a load or store is seen to touch the function's own frame.
    pub(crate) fn is_on_stack(&self, function: &Function, access: Value) -> bool {
        self.alternatives(function, function[access].args[0], 4)
            .iter()
            .any(|it| matches!(it, Object::Stack(_)))
    }

    /// The objects that a pointer may be in, where branches choose among a few.
    fn alternatives(&self, function: &Function, pointer: Value, depth: u32) -> Vec<Object> {
        let (node, object) = (&function[pointer], self.object(function, pointer));
        let sources = match node.op {
            _ if object != Object::Unknown || depth == 0 || node.args.len() > 4 => {
                return vec![object];
            }
            Op::Offset { .. } => &node.args[..1],
            Op::Select => &node.args[1..],
            Op::Phi(_) => &node.args[..],
            _ => return vec![object],
        };
        sources.iter().flat_map(|&it| self.alternatives(function, it, depth - 1)).collect()
    }

    /// Whether a store and another load or store may ever touch the same byte, on any trips of a loop.
    pub(crate) fn may_ever_meet(&self, function: &Function, accesses: [Value; 2]) -> bool {
        let [one, other] = accesses.map(|it| {
            let (Op::Load(access) | Op::Store(access)) = function[it].op else { return None };
            Some(Location { tag: access.tag, ..self.locate(function, function[it].args[0], None) })
        });
        let Some((one, other)) = one.zip(other) else { return true };
        let objects = accesses.map(|it| self.alternatives(function, function[it].args[0], 4));
        !self.is_constant(&one)
            && !self.is_constant(&other)
            && objects[0]
                .iter()
                .any(|&one| objects[1].iter().any(|&other| self.may_share(one, other)))
            && (one.rough.0 == other.rough.0 || self.module.may_alias(one.tag, other.tag))
    }

    /// The size and alignment of the object at the root of a location, if it is there.
    fn root_layout(&self, function: &Function, location: &Location) -> Option<(u64, u32)> {
        match location.rough.0 {
            Anchor::Symbol(symbol) => self.variable(symbol).map(|it| (it.size, it.align)),
            Anchor::Value(root) => {
                let Op::Alloca { size, align } = function[root].op else { return None };
                Some((size.checked_mul(function.as_bits(function[root].args[0])?)?, align))
            }
        }
    }

    /// A power of two that `pointer` is a multiple of.
    pub(crate) fn alignment(&self, function: &Function, pointer: Value) -> u64 {
        let location = self.locate(function, pointer, None);
        let align = self.root_layout(function, &location).map_or(1, |layout| layout.1);
        1 << (location.rough.1 as u64 | location.period | u64::from(align)).trailing_zeros()
    }

    /// Whether a plain load could run anywhere that its address is known.
    pub(crate) fn cannot_fault(&self, function: &Function, load: Value) -> bool {
        let within = || {
            let (read, access) = (self.read(function, load)?, function[load].op.read_access()?);
            let start = u64::try_from(read.rough.1).ok()?;
            let end = start.checked_add(read.reach?)?.checked_add(read.bytes?)?;
            let is_aligned =
                self.alignment(function, function[load].args[0]) >= access.align.into();
            Some(end <= self.root_layout(function, &read)?.0 && is_aligned)
        };
        within() == Some(true)
    }
}

fn is_unique(parameter: &Parameter) -> bool {
    parameter.flags.contains(ParameterFlags::NOALIAS)
}

fn only_accesses(op: &Op, operand: usize) -> bool {
    match op {
        Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_) | Op::MemorySet(_) => {
            operand == 0
        }
        Op::MemoryCopy { .. } | Op::IntCompare(_) => true,
        _ => false,
    }
}

fn may_meet(first: &Location, second: &Location) -> bool {
    let Some((first_bytes, second_bytes)) = first.bytes.zip(second.bytes) else { return true };
    let (distance, period) = if first.exact.0 == second.exact.0 {
        (second.exact.1.wrapping_sub(first.exact.1), 4 * NEAR)
    } else if first.rough.0 == second.rough.0 {
        (second.rough.1.wrapping_sub(first.rough.1), first.period.min(second.period))
    } else {
        return true;
    };
    let gap = distance as u64 % period;
    gap < first_bytes || gap + second_bytes > period
}
