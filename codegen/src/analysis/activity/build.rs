//! Builds the graph of a function and of all that it calls.
//!
//! Each call gets its own copy of the callee, so that one call with active arguments does not make
//! another active. Recursion, and every call past a budget, shares one copy.

use std::collections::VecDeque;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use trilane_ir::{
    CastOp, Constant, Definition, Function, Module, Op, SHARED_SPACE, Symbol, Type, Value,
};

use super::graph::{Graph, Node, Varies};

/// Past this many nodes, or this many calls deep, callees are shared.
const MAX_NODES: usize = 200_000;
const MAX_DEPTH: usize = 16;

/// Functions of the C library whose result depends on their arguments alone, less the suffix `f`.
const MATHS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc \
    exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ldexp log log10 log1p log2 pow \
    powi remainder rint round rsqrt scalbn sin sinh sqrt tan tanh tgamma trunc";
const ALLOCATORS: &str = "aligned_alloc anydsl_alloc anydsl_release calloc free malloc \
    _Znwm _Znam _Znwj _Znaj _ZdlPv _ZdaPv _ZdlPvm";
/// Functions that show their arguments to the outside and keep nothing.
const PRINTERS: &str = "printf putchar puts anydsl_print_f64 anydsl_print_i32 anydsl_print_string";

/// The node of a value of the analysed function, whose copy comes first.
pub(super) fn node_of(value: Value) -> Node {
    Node::new(value.index())
}

/// One copy of a function.
#[derive(Clone, Copy)]
struct Instance<'a> {
    function: &'a Function,
    first: usize,
    result: Node,
    /// The object that holds its unnamed arguments.
    unnamed: Node,
}

impl Instance<'_> {
    fn node(&self, value: Value) -> Node {
        Node::new(self.first + value.index())
    }
}

struct Builder<'a> {
    module: &'a Module,
    graph: Graph,
    /// Copies whose instructions are yet to be added, each with the calls that lead to it.
    pending: VecDeque<(Instance<'a>, Vec<Symbol>)>,
    shared: SecondaryMap<Symbol, Option<Instance<'a>>>,
    globals: SecondaryMap<Symbol, Option<Node>>,
    /// The object behind every address that is made from a number.
    absolute: Option<Node>,
    /// All that unknown code can reach, which it may mix at will.
    world: Option<Node>,
    /// Points to each variable that can change.
    exposed: Node,
}

pub(super) fn graph(
    module: &Module,
    symbol: Symbol,
    function: &Function,
    active: &EntitySet<Value>,
) -> Graph {
    let (graph, pending, shared, globals, absolute, world) = Default::default();
    let mut builder =
        Builder { module, graph, pending, shared, globals, absolute, world, exposed: Node::new(0) };
    let root = builder.instantiate(function, vec![symbol]);
    builder.exposed = builder.graph.add();
    // Shared memory is made at a launch, so only code within one can be given its address.
    let is_generic = |it: &Value| {
        function[*it].ty.int_bits().is_none()
            && !function[*it].ty.is_float()
            && [0, SHARED_SPACE].contains(&function[*it].ty.space())
    };
    builder.add_globals(!module.globals[symbol].kernel && function.params.iter().any(is_generic));
    builder.graph.results.push(root.result);
    for &param in &function.params {
        // One object stands for everything that can be reached from the argument.
        let (node, object) = (node_of(param), builder.graph.add());
        builder.graph.point(node, object);
        builder.graph.point(object, object);
        builder.point_at_exposed(node);
        builder.point_at_exposed(object);
        builder.graph.results.push(object);
        if active.contains(param) {
            let ty = function[param].ty;
            let level = if ty.int_bits().is_some() { Varies::Yes } else { Varies::IfFloat };
            builder.graph.sources.extend([(node, level), (object, Varies::IfFloat)]);
        }
    }
    while let Some((instance, path)) = builder.pending.pop_front() {
        for value in instance.function.instructions() {
            builder.add_constants(&instance, value);
            builder.add_instruction(&instance, value, &path);
        }
    }
    builder.graph
}

impl<'a> Builder<'a> {
    fn instantiate(&mut self, function: &'a Function, path: Vec<Symbol>) -> Instance<'a> {
        let first = self.graph.nodes.len();
        for index in 0..function.value_count() {
            let node = self.graph.add();
            self.graph.nodes[node].is_float = function[Value::new(index)].ty.is_float();
        }
        let instance =
            Instance { function, first, result: self.graph.add(), unnamed: self.graph.add() };
        self.pending.push_back((instance, path));
        instance
    }

    fn add_globals(&mut self, exposes_shared: bool) {
        let variables = || {
            self.module.globals.iter().filter_map(|(symbol, global)| match &global.definition {
                Definition::Variable(variable) => Some((symbol, variable.as_ref())),
                _ => None,
            })
        };
        let variables: Vec<_> = variables().collect();
        for &(symbol, variable) in &variables {
            let object = self.graph.add();
            self.graph.nodes[object].is_constant = variable.is_some_and(|it| it.constant);
            self.graph.results.push(object);
            self.globals[symbol] = Some(object);
        }
        for (symbol, variable) in variables {
            let Some(object) = self.globals[symbol] else { continue };
            for field in variable.iter().flat_map(|variable| &variable.pointers) {
                self.point_at(object, field.target);
            }
            // Before the call, anyone may have stored a pointer to memory of their own here.
            if !self.graph.nodes[object].is_constant {
                self.graph.point(object, object);
                if exposes_shared || self.module.globals[symbol].space != SHARED_SPACE {
                    self.graph.point(self.exposed, object);
                }
                self.point_at_exposed(object);
            }
        }
    }

    /// A pointer that comes from outside may lead to any variable.
    fn point_at_exposed(&mut self, pointer: Node) {
        self.graph.flow(self.exposed, pointer);
    }

    fn point_at(&mut self, pointer: Node, symbol: Symbol) {
        if let Some(object) = self.globals[symbol] {
            self.graph.point(pointer, object);
        }
    }

    fn add_constants(&mut self, instance: &Instance<'_>, value: Value) {
        let function = instance.function;
        for &arg in &function[value].args {
            let mut pending: Vec<_> = function.as_constant(arg).into_iter().collect();
            while let Some(constant) = pending.pop() {
                match constant {
                    Constant::Address(symbol, _) => self.point_at(instance.node(arg), *symbol),
                    Constant::Elements(elements) => pending.extend(elements),
                    Constant::Bits(1..) if function[arg].ty == Type::PTR => {
                        self.point_anywhere(instance.node(arg));
                    }
                    _ => {}
                }
            }
        }
    }

    fn point_anywhere(&mut self, pointer: Node) {
        let object = *self.absolute.get_or_insert_with(|| self.graph.add());
        self.graph.results.push(object);
        self.graph.point(object, object);
        self.graph.point(pointer, object);
    }

    fn load(&mut self, pointer: Node, into: Node) -> Node {
        self.graph.nodes[pointer].readers.push(into);
        into
    }

    fn load_any(&mut self, pointer: Node) -> Node {
        let into = self.graph.add();
        self.load(pointer, into)
    }

    fn store(&mut self, pointer: Node, value: Node) {
        self.graph.nodes[pointer].writers.push(value);
    }

    fn point_to_new(&mut self, pointer: Node) {
        let object = self.graph.add();
        self.graph.point(pointer, object);
    }

    fn add_instruction(&mut self, instance: &Instance<'a>, value: Value, path: &[Symbol]) {
        use CastOp::*;
        let (function, result) = (instance.function, instance.node(value));
        let node = &function[value];
        let args: Vec<Node> = node.args.iter().map(|&arg| instance.node(arg)).collect();
        // A null base makes the index the address.
        let address = || args[usize::from(function.as_bits(node.args[0]) == Some(0))];
        let mut flowing = 0..0;
        match node.op {
            Op::IntCompare(_) | Op::FloatCompare(_) | Op::Overflows(_) => {}
            Op::Cast(FpToSi | FpToUi | FpToSiSat | FpToUiSat) => {}
            Op::Cast(SiToFp | UiToFp) => self.graph.nodes[args[0]].conversions.push(result),
            Op::Cast(IntToPtr) => {
                self.point_anywhere(result);
                flowing = 0..1;
            }
            Op::Offset { .. } => self.graph.flow(address(), result),
            Op::ExtractLane | Op::Permute => flowing = 0..1,
            Op::InsertLane => flowing = 0..2,
            Op::Select => flowing = 1..3,
            Op::Alloca { .. } => self.point_to_new(result),
            Op::Load(_) => _ = self.load(args[0], result),
            Op::MaskedLoad(_) | Op::Gather(..) => {
                self.load(address(), result);
                flowing = args.len() - 1..args.len();
            }
            Op::Store(_) | Op::MaskedStore(_) | Op::MemorySet(_) => self.store(args[0], args[1]),
            Op::Scatter(..) => self.store(address(), args[2]),
            Op::Atomic(..) | Op::CompareExchange(_) => {
                self.load(args[0], result);
                self.store(args[0], args[args.len() - 1]);
            }
            Op::MemoryCopy { .. } | Op::VaCopy => {
                let contents = self.load_any(args[1]);
                self.store(args[0], contents);
            }
            Op::VaStart => {
                self.graph.point(result, instance.unnamed);
                self.store(args[0], result);
            }
            Op::VaArg(_) => {
                let area = self.load_any(args[0]);
                self.load(area, result);
            }
            Op::ReadControl(_) | Op::WriteControl(_) => self.call_unknown(&args, result),
            Op::Return => args.iter().for_each(|&arg| self.graph.flow(arg, instance.result)),
            Op::Call(_) => match function.as_constant(node.args[0]) {
                Some(&Constant::Address(callee, 0)) => self.call(callee, &args[1..], result, path),
                _ => self.call_unknown(&args[1..], result),
            },
            _ if node.ty != Type::Void => flowing = 0..args.len(),
            _ => {}
        }
        args[flowing].iter().for_each(|&arg| self.graph.flow(arg, result));
    }

    fn call(&mut self, callee: Symbol, args: &[Node], result: Node, path: &[Symbol]) {
        let global = &self.module.globals[callee];
        let Some(function) = global.body() else {
            return self.call_library(&global.name, args, result);
        };
        let is_shared =
            path.contains(&callee) || path.len() >= MAX_DEPTH || self.graph.nodes.len() > MAX_NODES;
        let instance = match self.shared[callee].filter(|_| is_shared) {
            Some(instance) => instance,
            None => {
                self.instantiate(function, [&path[..path.len().min(MAX_DEPTH)], &[callee]].concat())
            }
        };
        if is_shared {
            self.shared[callee] = Some(instance);
        }
        for (index, &arg) in args.iter().enumerate() {
            let param = function.params.get(index);
            self.graph.flow(arg, param.map_or(instance.unnamed, |&param| instance.node(param)));
            // An unnamed struct is copied into the argument area.
            if param.is_none() {
                self.load(arg, instance.unnamed);
            }
        }
        self.graph.flow(instance.result, result);
    }

    fn call_library(&mut self, name: &str, args: &[Node], result: Node) {
        let name = name.strip_prefix("__nv_").unwrap_or(name);
        let is_in = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
        if is_in(MATHS, name) || name.strip_suffix('f').is_some_and(|name| is_in(MATHS, name)) {
            args.iter().for_each(|&arg| self.graph.flow(arg, result));
        } else if is_in(ALLOCATORS, name) {
            self.point_to_new(result);
        } else if is_in(PRINTERS, name) {
            self.graph.results.extend(args);
        } else {
            self.call_unknown(args, result);
        }
    }

    fn call_unknown(&mut self, args: &[Node], result: Node) {
        let world = self.world.unwrap_or_else(|| {
            let world = self.graph.add();
            self.point_anywhere(world);
            self.globals.values().flatten().for_each(|&object| self.graph.point(world, object));
            self.load(world, world);
            self.store(world, world);
            self.graph.results.push(world);
            world
        });
        self.world = Some(world);
        args.iter().for_each(|&arg| self.graph.flow(arg, world));
        self.graph.flow(world, result);
    }
}
