//! Functions, their graphs of blocks, and calls.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rand::Rng;
use trilane_ir::Type;

use super::memory::WINDOW;
use super::writer::{Operand, Writer};

/// A function that later ones may call. It returns a struct of `results`.
#[derive(Clone)]
pub(super) struct Callee {
    params: Vec<Type>,
    results: Vec<Type>,
}

impl Callee {
    fn result_type(&self) -> String {
        format!("{{{}}}", list(&self.results))
    }
}

fn list<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

/// A block's text, and what it hands to its successors' phis.
struct Written {
    text: String,
    phis: Vec<Operand>,
    leaving: Vec<Operand>,
}

impl Writer {
    fn types(&mut self, counts: &[usize]) -> Vec<Type> {
        (0..self.pick(counts)).map(|_| self.any_type()).collect()
    }

    fn named(&mut self, types: &[Type]) -> Vec<Operand> {
        types.iter().map(|&ty| Operand { ty, name: self.fresh_name() }).collect()
    }

    pub(super) fn function(&mut self) {
        let callee =
            Callee { params: self.types(&[1, 2, 4, 12]), results: self.types(&[1, 1, 2, 8]) };
        self.available = self.named(&callee.params);
        let attribute = self.pick(&["", "noinline ", "noinline \"frame-pointer\"=\"all\" "]);
        let (result, params) = (callee.result_type(), list(&self.available));
        _ = writeln!(
            self.text,
            "\ndefine internal {result} @f{}({params}) {attribute}{{",
            self.callees.len()
        );
        let head = std::mem::take(&mut self.text);

        // The first two variables are the fuel and the running hash.
        let variables = [vec![Type::I32; 2], self.types(&[1, 3, 6, 12, 30])].concat();
        let count = self.pick(&[2, 3, 4, 6, 9]);
        let mut predecessors = vec![BTreeSet::new(); count];
        let mut blocks = Vec::new();
        let mut everywhere = Vec::new();
        for index in 0..count {
            let phis = if index == 0 { Vec::new() } else { self.named(&variables) };
            let mut leaving =
                if index == 0 { self.entry(&variables) } else { self.body(&everywhere, &phis) };
            if index == 0 {
                everywhere = self.available.clone();
            }
            if index + 1 == count {
                self.exit(&callee, &leaving);
            } else {
                for target in self.branch(index, count, &mut leaving[0]) {
                    predecessors[target].insert(index);
                }
            }
            blocks.push(Written { text: std::mem::take(&mut self.text), phis, leaving });
        }

        self.text = head;
        for (index, block) in blocks.iter().enumerate() {
            _ = writeln!(self.text, "b{index}:");
            for (variable, phi) in block.phis.iter().enumerate() {
                let incoming = |&from: &usize| {
                    format!("[ {}, %b{from} ]", blocks[from].leaving[variable].name)
                };
                let incoming: Vec<_> = predecessors[index].iter().map(incoming).collect();
                self.line(format_args!("{} = phi {} {}", phi.name, phi.ty, list(&incoming)));
            }
            self.text += &block.text;
        }
        self.text += "}\n";
        self.callees.push(callee);
    }

    fn entry(&mut self, variables: &[Type]) -> Vec<Operand> {
        self.allocate_windows();
        (0..self.pick(&[0, 3, 12])).for_each(|_| self.statement());
        let mut leaving: Vec<_> = variables.iter().map(|&ty| self.value(ty)).collect();
        leaving[0] = Operand::int(Type::I32, self.random.random_range(4..14));
        leaving
    }

    fn body(&mut self, everywhere: &[Operand], phis: &[Operand]) -> Vec<Operand> {
        self.available = [everywhere, &phis[1..]].concat();
        let inherited = self.available.len();
        for _ in 0..self.pick(&[0, 2, 5, 12]) {
            if !self.callees.is_empty() && self.random.random_bool(0.06) {
                let callee = self.random.random_range(..self.callees.len());
                self.call(callee);
            }
            self.statement();
        }
        let mut leaving = phis.to_vec();
        for index in inherited..self.available.len() {
            if self.random.random_bool(0.6) {
                let digest = self.digest(&self.available[index].clone());
                leaving[1] = self.mix(&leaving[1], &digest);
            }
        }
        // Any value of the type will do, another variable's too: phis then swap and rotate.
        for variable in &mut leaving[2..] {
            if self.random.random_bool(0.4) {
                *variable = self.value(variable.ty);
            }
        }
        leaving
    }

    /// Ends block `index`, and returns its targets. The next block is always one of them.
    fn branch(&mut self, index: usize, count: usize, fuel: &mut Operand) -> Vec<usize> {
        *fuel = self.binary("sub", fuel, &Operand::int(Type::I32, 1));
        let has_fuel = self.compare("icmp sgt", fuel, &Operand::int(Type::I32, 0));
        let mut targets: Vec<_> = (1..count).filter(|&it| it != index + 1).collect();
        targets.retain(|_| self.random.random_bool(0.6));
        let style = if targets.is_empty() { 0 } else { self.random.random_range(0..6) };
        match style {
            0 => {
                targets.clear();
                self.line(format_args!("br label %b{}", index + 1));
            }
            1 => self.switch(&has_fuel, index + 1, &targets),
            _ => {
                targets = vec![self.pick(&targets)];
                let mut condition = self.condition(Type::I32);
                if targets[0] <= index {
                    condition = if style == 2 {
                        has_fuel
                    } else {
                        self.binary("and", &condition, &has_fuel)
                    };
                }
                self.line(format_args!(
                    "br {condition}, label %b{}, label %b{}",
                    targets[0],
                    index + 1
                ));
            }
        }
        targets.push(index + 1);
        targets
    }

    /// Each target has one case, since a phi lists a predecessor once for each edge.
    fn switch(&mut self, has_fuel: &Operand, default: usize, targets: &[usize]) {
        let ty = Type::int(self.pick(&[8, 13, 32, 32, 64, 70]));
        let (any, spread) = (self.value(ty), self.pick(&[1, 1, 9]));
        let small = self.binary("and", &any, &Operand::int(ty, 7));
        let key = self.binary("mul", &small, &Operand::int(ty, spread));
        let key = self.select(has_fuel, &key, &Operand::int(ty, -1));
        let cases: BTreeMap<_, _> = (0..).map(|case| case * spread).zip(targets).collect();
        let cases: String =
            cases.iter().map(|(case, to)| format!("{ty} {case}, label %b{to} ")).collect();
        self.line(format_args!("switch {key}, label %b{default} [ {cases}]"));
    }

    fn exit(&mut self, callee: &Callee, variables: &[Operand]) {
        self.absorb_windows();
        self.publish(&variables[1..]);
        let (ty, mut results) = (callee.result_type(), "poison".to_owned());
        for (index, &member) in callee.results.iter().enumerate() {
            let value = self.value(member);
            results = self
                .assign(Type::Void, format_args!("insertvalue {ty} {results}, {value}, {index}"))
                .name;
        }
        self.line(format_args!("ret {ty} {results}"));
    }

    /// Mixes `values` into the program's hash.
    fn publish(&mut self, values: &[Operand]) {
        let mut hash = self.assign(Type::I32, "load i32, ptr @hash");
        for value in values {
            let digest = self.digest(value);
            hash = self.mix(&hash, &digest);
        }
        self.line(format_args!("store {hash}, ptr @hash"));
    }

    fn call(&mut self, index: usize) {
        let callee = self.callees[index].clone();
        let arguments: Vec<_> = callee.params.iter().map(|&ty| self.value(ty)).collect();
        let ty = callee.result_type();
        let results =
            self.assign(Type::Void, format_args!("call {ty} @f{index}({})", list(&arguments))).name;
        for (index, &member) in callee.results.iter().enumerate() {
            let value = self.assign(member, format_args!("extractvalue {ty} {results}, {index}"));
            self.available.push(value);
        }
    }

    pub(super) fn main(&mut self) {
        self.text += "\ndefine i32 @main() {\n";
        for callee in 0..self.callees.len() {
            for _ in 0..2 {
                self.available.clear();
                self.call(callee);
                self.publish(&self.available.clone());
                self.line(format_args!("call void @absorb(ptr @heap, i32 {})", WINDOW / 4));
                self.line("call void @report()");
            }
        }
        self.text += "  ret i32 0\n}\n\n";
    }
}
