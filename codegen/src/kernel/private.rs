//! The memory that a thread has for itself, and what is known of where pointers point.
//!
//! A thread's allocas must outlive its turn, so they move to the state of its group. An array whose
//! address goes nowhere is interleaved there, so that one element of all threads is one vector.

use rustc_hash::FxHashMap;
use trilane_ir::{Build, CastOp, ControlFlow, Function, Module, Op, Origin, SHARED_SPACE, Value};

use super::grid::{LANE, SHARED, STATE};
use crate::refusal::Refusal;
use crate::vectorize::{editing, finish};

/// `launch.ll` aligns shared memory and the states to this.
const MAX_ALIGNMENT: u32 = 1024;
const MAX_BYTES: u64 = 1 << 30;

/// Memory that is being laid out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Area {
    bytes: u64,
    align: u32,
}

impl Area {
    /// Adds an object, and gives its offset.
    pub fn place(&mut self, bytes: u64, align: u32, origin: Origin) -> Result<u64, Refusal> {
        let offset = self.bytes.next_multiple_of(align.into());
        (self.bytes, self.align) = (offset.saturating_add(bytes), self.align.max(align));
        if align > MAX_ALIGNMENT || self.bytes > MAX_BYTES {
            let limits = "a kernel's variables are limited to 1 GiB, and to an alignment of 1024";
            return Err(Refusal::new(origin, limits));
        }
        Ok(offset)
    }

    /// The distance between two of them.
    pub fn stride(self) -> u32 {
        self.bytes.next_multiple_of(self.align.max(1).into()) as u32
    }
}

/// Whether an instruction only moves the pointer that is its first operand.
fn derives(op: &Op) -> bool {
    matches!(op, Op::Offset { .. } | Op::Cast(CastOp::AddressSpace { .. }))
}

/// For each derived pointer, the one that it starts from.
pub(super) struct Roots(FxHashMap<Value, Value>);

impl Roots {
    pub fn new(function: &Function) -> Roots {
        let mut roots = Roots(FxHashMap::default());
        for &block in ControlFlow::new(function).order() {
            for &value in function.blocks[block].iter().filter(|&&it| derives(&function[it].op)) {
                roots.0.insert(value, roots.of(function[value].args[0]));
            }
        }
        roots
    }

    pub fn of(&self, pointer: Value) -> Value {
        self.0.get(&pointer).copied().unwrap_or(pointer)
    }
}

/// Every use of a value other than to derive a pointer: its root, the user, and which operand.
fn uses<'a>(
    function: &'a Function,
    roots: &'a Roots,
) -> impl Iterator<Item = (Value, Value, usize)> {
    function.instructions().filter(|&it| !derives(&function[it].op)).flat_map(move |user| {
        function[user]
            .args
            .iter()
            .enumerate()
            .map(move |(index, &arg)| (roots.of(arg), user, index))
    })
}

pub(super) fn is_only_read(function: &Function, pointer: Value) -> bool {
    uses(function, &Roots::new(function)).filter(|it| it.0 == pointer).all(|(_, user, index)| {
        matches!((&function[user].op, index), (Op::Load(_), 0) | (Op::MemoryCopy { .. }, 1))
    })
}

/// Records in each atomic whether it is known to touch shared memory.
pub(super) fn mark_shared_atomics(function: &mut Function) {
    let roots = Roots::new(function);
    for value in function.instructions().collect::<Vec<_>>() {
        let root = function[value].args.first().map(|&pointer| roots.of(pointer));
        if root == Some(function.params[SHARED])
            && let Op::Atomic(_, access) | Op::CompareExchange(access) = &mut function[value].op
        {
            access.space = SHARED_SPACE;
        }
    }
}

/// For each root, the size that all accesses through it have, if nothing else uses it.
fn element_sizes(
    module: &Module,
    function: &Function,
    roots: &Roots,
) -> FxHashMap<Value, Option<u64>> {
    let mut sizes = FxHashMap::default();
    for (root, user, index) in uses(function, roots) {
        let node = &function[user];
        let access = match (&node.op, index) {
            (Op::Load(access), 0) => Some((access, node.ty)),
            (Op::Store(access), 0) => Some((access, function[node.args[1]].ty)),
            _ => None,
        };
        let size = access.and_then(|(access, ty)| {
            Some(module.size_of(ty)).filter(|&it| it.is_power_of_two() && it <= access.align.into())
        });
        let known = sizes.entry(root).or_insert(size);
        *known = known.filter(|_| *known == size);
    }
    sizes
}

/// Moves the fixed allocas into the state of a group of `lanes` threads.
pub(super) fn place(
    module: &Module,
    function: Function,
    lanes: u32,
) -> Result<(Function, Area), Refusal> {
    let roots = Roots::new(&function);
    let mut elements = element_sizes(module, &function, &roots);
    let fixed = function.blocks[function.entry()].iter().filter_map(|&value| {
        let Op::Alloca { size, align } = function[value].op else { return None };
        Some((value, size.saturating_mul(function.as_bits(function[value].args[0])?), align))
    });
    let fixed: Vec<_> = fixed.collect();
    let (mut builder, start) = editing(module, function);
    let [state, lane] = [STATE, LANE].map(|index| builder.function.params[index]);
    let (mut area, mut interleaved) = (Area::default(), Vec::new());
    for (alloca, size, align) in fixed {
        let size = size.min(MAX_BYTES + 1).next_multiple_of(align.into());
        let element = elements.remove(&alloca).flatten().filter(|&it| it <= align.into());
        interleaved.extend(element.map(|_| alloca));
        let align = if lanes > 1 { align.max(64) } else { align };
        let offset = area.place(size * u64::from(lanes), align, builder.function[alloca].origin)?;
        let first = builder.field(state, offset);
        let own = builder.offset(first, lane, element.unwrap_or(size));
        let own = builder.point_like(own, builder.ty(alloca));
        builder.replace(alloca, own);
    }
    interleaved.sort_unstable();
    builder.rewrite(|builder, value| {
        if let Op::Offset { stride } = &mut builder.function[value].op
            && interleaved.binary_search(&roots.of(value)).is_ok()
        {
            *stride = stride.wrapping_mul(lanes.into());
        }
        true
    });
    builder.jump(start);
    Ok((finish(builder), area))
}
