//! Functions, their graphs of blocks, and calls.

use rand::Rng;
use trilane_ir::{
    Access, AggregateLayout, Attributes, Block, Build, Constant, Function, Global, IntPredicate,
    Op, Origin, Signature, SwitchCases, Symbol, Type, Value,
};

use super::writer::Writer;

impl Writer {
    fn types(&mut self, counts: &[usize]) -> Vec<Type> {
        (0..self.pick(counts)).map(|_| self.any_type()).collect()
    }

    /// A struct that never lies in memory, so that its offsets do not matter.
    fn struct_of(&mut self, members: Vec<Type>) -> Type {
        let fields = members.into_iter().map(|ty| (ty, 0)).collect();
        Type::Aggregate(self.module.aggregates.intern(AggregateLayout::Struct {
            fields,
            packed: false,
            size: 0,
            align: 1,
        }))
    }

    fn members(&self, ty: Type) -> Vec<(u32, Type)> {
        let Type::Aggregate(aggregate) = ty else { return Vec::new() };
        (0..)
            .map_while(|index| {
                Some((index, self.module.aggregates[aggregate].member(index.into())?.0))
            })
            .collect()
    }

    fn begin(&mut self, signature: Signature) {
        self.function = Function::new(signature, Origin::UNKNOWN);
        (self.block, self.available) = (self.function.add_block(), self.function.params.clone());
    }

    /// Adds a function that returns a struct.
    pub(super) fn function(&mut self) {
        let (params, results) = (self.types(&[1, 2, 4, 12]), self.types(&[1, 1, 2, 8]));
        let mut signature = Signature::new(params, self.struct_of(results));
        // Of the support code's, one is only `noinline`, and the other keeps a frame pointer too.
        let like = self.pick(&["", "absorb", "report"]);
        let like = self.module.find(like).and_then(|it| self.module.globals[it].body());
        signature.attributes =
            like.map_or_else(Attributes::default, |it| it.signature.attributes.clone());
        self.begin(signature);
        (1..self.pick(&[2, 3, 4, 6, 9])).for_each(|_| _ = self.function.add_block());

        // The first two variables are the fuel and the running hash.
        let variables = [vec![Type::I32; 2], self.types(&[1, 3, 6, 12, 30])].concat();
        let (blocks, mut leaving) = (self.function.layout.clone(), self.entry(&variables));
        let everywhere = self.available.clone();
        let phis = blocks[1..].iter().map(|&block| {
            self.block = block;
            Vec::from_iter(variables.iter().map(|&ty| self.emit(Op::Phi(Vec::new()), ty, &[])))
        });
        let phis = Vec::from_iter(phis);
        for (pair, next_phis) in blocks.windows(2).zip(&phis) {
            self.block = pair[0];
            for target in self.leave(pair[1], &mut leaving[0]) {
                for (&phi, &value) in phis[target.as_u32() as usize - 1].iter().zip(&leaving) {
                    let node = &mut self.function[phi];
                    node.args.push(value);
                    if let Op::Phi(sources) = &mut node.op {
                        sources.push(pair[0]);
                    }
                }
            }
            self.block = pair[1];
            leaving = self.body(&everywhere, next_phis);
        }
        self.exit(&leaving);
        let (name, body) = (format!("f{}", self.callees.len()), std::mem::take(&mut self.function));
        self.callees.push(self.module.add_internal(&name, body.into(), Origin::UNKNOWN));
    }

    fn entry(&mut self, variables: &[Type]) -> Vec<Value> {
        self.allocate_windows();
        (0..self.pick(&[0, 3, 12])).for_each(|_| self.statement());
        let mut leaving: Vec<_> = variables.iter().map(|&ty| self.value(ty)).collect();
        let fuel = self.random.random_range(4..14);
        leaving[0] = self.number(Type::I32, fuel);
        leaving
    }

    fn body(&mut self, everywhere: &[Value], phis: &[Value]) -> Vec<Value> {
        self.available = [everywhere, &phis[1..]].concat();
        let inherited = self.available.len();
        for _ in 0..self.pick(&[0, 2, 5, 12]) {
            if !self.callees.is_empty() && self.random.random_bool(0.06) {
                let callee = self.pick(&self.callees.clone());
                self.call_any(callee);
            }
            self.statement();
        }
        let mut leaving = phis.to_vec();
        for index in inherited..self.available.len() {
            if self.random.random_bool(0.6) {
                let digest = self.digest(self.available[index]);
                leaving[1] = self.mix(leaving[1], digest);
            }
        }
        // Any value of the type will do, another variable's too: phis then swap and rotate.
        for variable in &mut leaving[2..] {
            if self.random.random_bool(0.4) {
                *variable = self.value(self.ty(*variable));
            }
        }
        leaving
    }

    /// Ends the block, and returns its targets, of which `next` is one.
    fn leave(&mut self, next: Block, fuel: &mut Value) -> Vec<Block> {
        *fuel = self.sub(*fuel, 1);
        let has_fuel = self.compare(IntPredicate::Sgt, *fuel, 0);
        let mut targets = self.function.layout[1..].to_vec();
        targets.retain(|&it| it != next && self.random.random_bool(0.6));
        match if targets.is_empty() { 0 } else { self.random.random_range(0..6) } {
            0 => {
                targets.clear();
                self.jump(next);
            }
            1 => self.switch(has_fuel, next, &targets),
            style => {
                targets = vec![self.pick(&targets)];
                let mut condition = self.condition(Type::I32);
                if targets[0] < next {
                    condition = if style == 2 { has_fuel } else { self.and(condition, has_fuel) };
                }
                let weights = self.pick(&[None, None, Some([1, 2000]), Some([2000, 1])]);
                self.effect(Op::Branch([targets[0], next], weights), &[condition]);
            }
        }
        targets.push(next);
        targets
    }

    fn switch(&mut self, has_fuel: Value, default: Block, targets: &[Block]) {
        let (ty, spread) = (Type::int(self.pick(&[8, 13, 32, 32, 64, 70])), self.pick(&[1, 1, 9]));
        let (small, none) = (self.below(ty, 8), self.number(ty, -1));
        let key = self.mul(small, spread);
        let key = self.select(has_fuel, key, none);
        let cases =
            (0..).zip(targets).map(|(case, &to)| (Constant::Bits(case * spread), to)).collect();
        self.effect(Op::Switch(SwitchCases { default, cases, weights: Vec::new() }.into()), &[key]);
    }

    fn exit(&mut self, variables: &[Value]) {
        self.windows.split_off(1).into_iter().for_each(|window| self.absorb(window));
        self.publish(&variables[1..]);
        let ty = self.function.signature.result();
        let mut results = self.undef(ty);
        for (index, member) in self.members(ty) {
            let value = self.value(member);
            results = self.emit(Op::InsertMember([index].into()), ty, &[results, value]);
        }
        self.effect(Op::Return, &[results]);
    }

    /// Mixes `values` into the program's hash.
    fn publish(&mut self, values: &[Value]) {
        let (place, access) = (self.global("hash"), Access::aligned(4));
        let mut hash = self.load(Type::I32, place, access);
        for &value in values {
            let digest = self.digest(value);
            hash = self.mix(hash, digest);
        }
        self.store(place, hash, access);
    }

    fn call_any(&mut self, callee: Symbol) {
        let global = &self.module.globals[callee];
        let (name, params) =
            (global.name.clone(), global.body().map(|it| it.signature.params.clone()));
        let arguments = Vec::from_iter(params.into_iter().flatten().map(|it| self.value(it.ty)));
        let results = self.call_named(&name, &arguments);
        for (index, member) in self.members(self.ty(results)) {
            let value = self.emit(Op::ExtractMember([index].into()), member, &[results]);
            self.available.push(value);
        }
    }

    pub(super) fn main(&mut self) {
        self.begin(Signature::new([], Type::I32));
        for callee in self.callees.clone().into_iter().flat_map(|it| [it; 2]) {
            self.available.clear();
            self.call_any(callee);
            self.publish(&self.available.clone());
            let heap = self.global("heap");
            self.absorb(heap);
            self.call_named("report", &[]);
        }
        let status = self.number(Type::I32, 0);
        self.effect(Op::Return, &[status]);
        self.module.add(Global::new(
            "main",
            std::mem::take(&mut self.function).into(),
            Origin::UNKNOWN,
        ));
    }
}
