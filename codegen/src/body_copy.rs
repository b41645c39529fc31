//! Copies one function's instructions into another, as inlining does.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::ReservedValue;
use trilane_ir::{Block, Function, Op, Value};

/// What stands for each value and block of the source. The new blocks are empty, for the caller to fill.
pub(crate) struct BodyCopy {
    pub values: SecondaryMap<Value, Value>,
    pub blocks: SecondaryMap<Block, Block>,
}

impl BodyCopy {
    /// Copies `instructions` of `source`, with `arguments` in place of its parameters.
    pub fn new(
        function: &mut Function,
        source: &Function,
        instructions: &[Value],
        arguments: &[Value],
    ) -> BodyCopy {
        let mut values = SecondaryMap::with_default(Value::reserved_value());
        let mut blocks = SecondaryMap::with_default(Block::reserved_value());
        source.params.iter().zip(arguments).for_each(|(&own, &given)| values[own] = given);
        source.layout.iter().for_each(|&own| blocks[own] = function.add_block());
        instructions.iter().for_each(|&own| values[own] = function.add(source[own].clone()));
        for &own in instructions {
            let translate = |&arg: &Value| match source.as_constant(arg) {
                Some(constant) => function.constant(source[arg].ty, constant.clone()),
                None => values[arg],
            };
            let args = source[own].args.iter().map(translate).collect();
            let node = &mut function[values[own]];
            node.args = args;
            node.op.successors_mut().for_each(|target| *target = blocks[*target]);
            if let Op::Phi(sources) = &mut node.op {
                sources.iter_mut().for_each(|source| *source = blocks[*source]);
            }
        }
        BodyCopy { values, blocks }
    }
}
