//! Thread-local variables: a call finds the running thread's copy. With ELF's own, the linker makes
//! that call cheap. With LLVM's emulated TLS, the symbol names a control block for the C library.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{
    Build, Builder, CastOp, Constant, Definition, Error, Function, Module, Op, PointerField,
    Signature, Symbol, Type, Value, Variable,
};

pub(super) fn lower(module: &mut Module, is_native: bool) -> Result<(), Error> {
    let is_thread_local =
        |symbol: &Symbol| module.globals[*symbol].placement.thread_local.is_some();
    let variables: Vec<_> = module.globals.keys().filter(is_thread_local).collect();
    let Some(&first) = variables.first() else { return Ok(()) };
    let named =
        |variable: &Variable| variable.pointers.iter().any(|it| is_thread_local(&it.target));
    if let Some(global) = module.globals.values().find(|it| it.variable().is_some_and(named)) {
        let message =
            format!("`{}` cannot start out pointing to a thread-local variable", global.name);
        return Err(Error::new(message, module.place(global.origin).cloned()));
    }
    let (signature, origin) =
        (Signature::new([Type::PTR], Type::PTR), module.globals[first].origin);
    let getter = module.declare(
        if is_native { "__tls_get_addr" } else { "__emutls_get_address" },
        &signature,
        origin,
    );
    let all = FxHashSet::from_iter(variables.iter().copied());
    for symbol in module.globals.keys() {
        module.edit_body(symbol, |module, function| {
            let mut finder = Finder {
                builder: Builder::new(module, function),
                getter,
                all: &all,
                found: FxHashMap::default(),
            };
            finder.redirect_uses();
            finder.builder.finish();
        });
    }
    if !is_native {
        variables.into_iter().for_each(|symbol| make_control_block(module, symbol));
    }
    Ok(())
}

/// Finds each variable once, at the start of a function.
struct Finder<'a> {
    builder: Builder<'a, &'a mut Function>,
    getter: Symbol,
    all: &'a FxHashSet<Symbol>,
    found: FxHashMap<Value, Value>,
}

impl Finder<'_> {
    fn redirect_uses(&mut self) {
        for user in Vec::from_iter(self.builder.function.instructions()) {
            if self.builder.function.callee(user) == Some(self.getter) {
                continue;
            }
            self.builder.origin = self.builder.function[user].origin;
            for index in 0..self.builder.function[user].args.len() {
                self.builder.function[user].args[index] =
                    self.located(self.builder.function[user].args[index]);
            }
        }
    }

    /// `value`, with this thread's addresses in it.
    fn located(&mut self, value: Value) -> Value {
        let (ty, builder) = (self.builder.ty(value), &mut self.builder);
        let found = match builder.function.as_constant(value) {
            _ if let Some(&known) = self.found.get(&value) => return known,
            Some(&Constant::Address(symbol, offset)) if self.all.contains(&symbol) => {
                let pointer = ty.int_bits().map_or(ty.element(), |_| Type::PTR);
                let call = Op::Call(Arc::new(Signature::new([Type::PTR], pointer)));
                let args = [self.getter, symbol].map(|it| builder.symbol(it));
                let mut address = builder.emit_in_prologue(call, pointer, &args);
                if offset != 0 {
                    let args = [address, builder.number(builder.index_type(), offset)];
                    address = builder.emit_in_prologue(Op::Offset { stride: 1 }, pointer, &args);
                }
                if pointer != ty.element() {
                    address = builder.emit_in_prologue(
                        Op::Cast(CastOp::PtrToInt),
                        ty.element(),
                        &[address],
                    );
                }
                if ty.is_vector() {
                    builder.emit_in_prologue(Op::Splat, ty, &[address])
                } else {
                    address
                }
            }
            Some(Constant::Elements(elements)) => (0u32..)
                .zip(elements.clone())
                .fold(value, |whole, (index, element)| self.with_element(whole, index, element)),
            _ => return value,
        };
        *self.found.entry(value).or_insert(found)
    }

    fn with_element(&mut self, whole: Value, index: u32, element: Constant) -> Value {
        let ty = self.builder.ty(whole);
        let member = match ty {
            Type::Aggregate(it) => {
                self.builder.module.aggregates[it].member(index.into()).map_or(ty, |it| it.0)
            }
            _ => ty.element(),
        };
        let old = self.builder.constant(member, element);
        match (self.located(old), self.builder.number(Type::I32, index)) {
            (new, _) if new == old => whole,
            (new, lane) if ty.is_vector() => {
                self.builder.emit_in_prologue(Op::InsertLane, ty, &[whole, new, lane])
            }
            (new, _) => {
                self.builder.emit_in_prologue(Op::InsertMember([index].into()), ty, &[whole, new])
            }
        }
    }
}

/// What `__emutls_get_address` takes: size, alignment, a word of its own, and the first contents.
fn make_control_block(module: &mut Module, symbol: Symbol) {
    let (word, global) = (module.pointer_bits as usize / 8, &mut module.globals[symbol]);
    (global.placement.thread_local, global.placement.section) = (None, None);
    let Definition::Variable(defined @ Some(_)) = &mut global.definition else { return };
    let contents = defined.take().unwrap_or_default();
    let fields = [contents.size, contents.align.into(), 0, 0].map(u64::to_le_bytes);
    let bytes = fields.iter().flat_map(|field| &field[..word]).copied().collect();
    let mut control =
        Variable { size: 4 * word as u64, align: word as u32, bytes, ..Variable::default() };
    if !contents.bytes.is_empty() {
        let (name, origin) = (format!("{}.template", global.name), global.origin);
        let template = Definition::Variable(Some(Variable { constant: true, ..contents }));
        let target = module.add_internal(&name, template, origin);
        control.pointers.push(PointerField { offset: 3 * word as u64, target, addend: 0 });
    }
    module.globals[symbol].definition = Definition::Variable(Some(control));
}
