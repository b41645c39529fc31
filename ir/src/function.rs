//! Function bodies: flat tables of nodes and blocks.
//!
//! A [`Value`] names a node. Constants and parameters stand in no block; every other node is an
//! instruction while some block lists it. Passes remove an instruction or a block by leaving it out
//! of its list, so tables only grow and indices stay valid.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Constant, Flags, Op, Origin, Signature, Symbol, Type, short_list};

/// A constant, a parameter or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// What a [`Value`] is.
#[derive(Debug)]
pub struct Node {
    /// The operation.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// Its operands.
    pub args: SmallVec<[Value; 4]>,
    /// Its promises.
    pub flags: Flags,
    /// The source instruction that it stands for, or is part of.
    pub origin: Origin,
}

impl Clone for Node {
    /// A derived clone would copy the operands one at a time.
    #[inline]
    fn clone(&self) -> Node {
        Node { op: self.op.clone(), args: short_list(&self.args), ..*self }
    }
}

impl Node {
    /// A node with no flags.
    #[inline]
    pub fn new(op: Op, ty: Type, args: &[Value], origin: Origin) -> Node {
        Node { op, ty, args: short_list(args), flags: Flags::empty(), origin }
    }
}

/// The body of a function.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Its interface. Legalisation rewrites this copy, and not the one in its [`Global`](crate::Global).
    pub signature: Signature,
    /// One [`Op::Param`] for each parameter. In a parsed function, its origin is its type's text.
    pub params: Vec<Value>,
    /// Its blocks in order. The first is the entry, which has no predecessor.
    pub layout: Vec<Block>,
    /// Each block's instructions: phis, then others, then one terminator.
    pub blocks: PrimaryMap<Block, Vec<Value>>,
    /// The source's names for values.
    pub value_names: SecondaryMap<Value, Option<Box<str>>>,
    /// The source's names for blocks.
    pub block_names: SecondaryMap<Block, Option<Box<str>>>,
    /// The function that tells the unwinder what its landing pads catch.
    pub personality: Option<Symbol>,
    nodes: PrimaryMap<Value, Node>,
    constants: FxHashMap<(Type, Constant), Value>,
}

impl Function {
    /// A function with parameters and no blocks.
    pub fn new(signature: Signature, origin: Origin) -> Function {
        let mut function = Function::default();
        for param in &signature.params {
            let value = function.add(Node::new(Op::Param, param.ty, &[], origin));
            function.params.push(value);
        }
        function.signature = signature;
        function
    }

    /// A copy without the source's names, which take much of the time of a clone.
    pub fn clone_unnamed(&self) -> Function {
        let mut nodes = PrimaryMap::with_capacity(self.nodes.len() * 3 / 2);
        self.nodes.values().for_each(|node| _ = nodes.push(node.clone()));
        Function {
            signature: self.signature.clone(),
            params: self.params.clone(),
            layout: self.layout.clone(),
            blocks: self.blocks.clone(),
            value_names: SecondaryMap::new(),
            block_names: SecondaryMap::new(),
            nodes,
            constants: self.constants.clone(),
            ..*self
        }
    }

    /// Makes room for this many more nodes.
    pub fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.constants.reserve(nodes / 8);
    }

    /// Adds a node, in no block yet.
    #[inline]
    pub fn add(&mut self, node: Node) -> Value {
        self.nodes.push(node)
    }

    /// Adds an instruction at the end of `block`.
    #[inline]
    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.add(node);
        self.blocks[block].push(value);
        value
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(Vec::new());
        self.layout.push(block);
        block
    }

    /// The one value that stands for this constant.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        *self.constants.entry((ty, constant)).or_insert_with_key(|(ty, constant)| {
            self.nodes.push(Node::new(Op::Const(constant.clone()), *ty, &[], Origin::UNKNOWN))
        })
    }

    /// The constant that `value` is, if it is one.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        match &self[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The function or variable whose address `value` is.
    #[inline]
    pub fn as_symbol(&self, value: Value) -> Option<Symbol> {
        match self[value].op {
            Op::Const(Constant::Address(symbol, 0)) => Some(symbol),
            _ => None,
        }
    }

    /// The function that `value` calls, if it is a direct call.
    #[inline]
    pub fn callee(&self, value: Value) -> Option<Symbol> {
        let Node { op: Op::Call(_) | Op::Invoke(..), args, .. } = &self[value] else { return None };
        self.as_symbol(args[0])
    }

    /// The bits of a scalar constant, or of every lane of a vector constant.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(Constant::Bits(bits)) => Some(bits),
            _ => None,
        }
    }

    /// The same, sign-extended from the width of an integer type.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let bits = self.as_bits(value)?;
        match self[value].ty.int_bits()? {
            width @ ..=64 => Some((bits << (64 - width)) as i64 >> (64 - width)),
            _ => i64::try_from(bits).ok(),
        }
    }

    /// The size of an alloca whose count is a constant. In the entry block, that is part of the frame.
    #[inline]
    pub fn alloca_bytes(&self, value: Value) -> Option<u64> {
        let Node { op: Op::Alloca { size, .. }, args, .. } = &self[value] else { return None };
        Some(size.saturating_mul(self.as_bits(args[0])?))
    }

    /// The first block.
    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// The instruction that ends `block`, which must have one.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.blocks[block].last().expect("a block has a terminator")
    }

    /// The blocks that `block` may go to, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.blocks[block].last().into_iter().flat_map(|&last| self[last].op.successors())
    }

    /// The phis at the head of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> &[Value] {
        let all = &self.blocks[block];
        &all[..all.iter().take_while(|&&value| matches!(self[value].op, Op::Phi(_))).count()]
    }

    /// Every instruction, in layout order.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.layout.iter().flat_map(|&block| self.blocks[block].iter().copied())
    }

    /// One more than the largest value index, for sizing side tables.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// A side table with an entry for every value so far, which is cheaper than letting it grow.
    pub fn per_value<V: Clone + Default>(&self) -> SecondaryMap<Value, V> {
        filled(self.nodes.len())
    }

    /// The same for every block.
    pub fn per_block<V: Clone + Default>(&self) -> SecondaryMap<Block, V> {
        filled(self.blocks.len())
    }

    /// Lets `change` rewrite the types, symbols and origins of every node, as linking must.
    pub fn rewrite_nodes(&mut self, mut change: impl FnMut(&mut Node)) {
        self.constants.clear();
        for (value, node) in self.nodes.iter_mut() {
            change(node);
            if let Op::Const(constant) = &node.op {
                self.constants.entry((node.ty, constant.clone())).or_insert(value);
            }
        }
    }
}

pub(crate) fn filled<K: EntityRef, V: Clone + Default>(count: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::with_capacity(count);
    table.resize(count);
    table
}

impl Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

/// Constants are shared, so theirs must not be changed.
impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}
