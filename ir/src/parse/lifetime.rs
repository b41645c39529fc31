//! Variables that live with a thread, and functions that run at exit. Both become calls of the C
//! library, so that no target has to know of them.

use std::sync::Arc;

use super::Parser;
use super::builder::Builder;
use super::constant::{Expression, Form};
use crate::{
    Constant, Definition, Emit, Function, Linkage, Op, PointerField, Signature, Symbol, Type,
    Variable,
};

impl Parser<'_> {
    /// The address of the running thread's copy of a variable, by LLVM's emulated TLS.
    pub(super) fn thread_local_address(&mut self, ty: Type, control: Constant) -> Expression {
        let signature = Signature::new([Type::PTR], ty);
        let getter = self.library_function("__emutls_get_address", &signature);
        let operands = [getter, control].map(|it| Expression::known(Type::PTR, it));
        let call = Box::new(Op::Call(Arc::new(signature)));
        Expression { ty, form: Form::Computed(call, operands.into()) }
    }

    /// What `__emutls_get_address` takes: size, alignment, a word of its own, and the first contents.
    pub(super) fn thread_local_control(&mut self, owner: Symbol, contents: Variable) -> Variable {
        let word = self.module.pointer_bits as usize / 8;
        let fields = [contents.size, contents.align.into(), 0, 0].map(u64::to_le_bytes);
        let bytes = fields.iter().flat_map(|field| &field[..word]).copied().collect();
        let (size, align) = (4 * word as u64, word as u32);
        let mut control = Variable { size, align, bytes, ..Variable::default() };
        if !contents.bytes.is_empty() {
            let (name, origin) =
                (&self.module.globals[owner].name, self.module.globals[owner].origin);
            let name = format!("{name}.template");
            let definition = Definition::Variable(Some(Variable { constant: true, ..contents }));
            let target = self.add_internal(name, definition, origin);
            control.pointers.push(PointerField { offset: 3 * word as u64, target, addend: 0 });
        }
        control
    }

    /// Registers the destructors before anything else, so that they run last.
    pub(super) fn add_destructor_constructor(&mut self) {
        let mut destructors = std::mem::take(&mut self.destructors);
        destructors.sort_by_key(|destructor| destructor.0);
        let Some(&(_, first)) = destructors.first() else { return };
        let origin = self.module.globals[first].origin;
        let signature = Arc::new(Signature::new([Type::PTR], Type::I32));
        let register = self.library_function("atexit", &signature);
        let mut body = Builder::new(Function::new(Signature::default(), origin), origin);
        body.block = body.function.add_block();
        for (_, destructor) in destructors {
            let args = [register.clone(), Constant::Address(destructor, 0)];
            let args = args.map(|it| body.function.constant(Type::PTR, it));
            body.emit(Op::Call(signature.clone()), Type::I32, &args);
        }
        self.add_first_constructor("__register_destructors", body);
    }

    /// Ends `body`, and makes it the constructor that runs before all others so far.
    pub(super) fn add_first_constructor(&mut self, name: &str, mut body: Builder) {
        body.effect(Op::Return, &[]);
        let definition = Definition::Function(Signature::default(), Some(Box::new(body.finish())));
        let symbol = self.add_internal(name.to_owned(), definition, body.origin);
        self.module.constructors.insert(0, (0, symbol));
    }

    fn add_internal(
        &mut self,
        mut name: String,
        definition: Definition,
        origin: crate::Origin,
    ) -> Symbol {
        while self.module.find(&name).is_some() {
            name.push('_');
        }
        let symbol = self.add_global(name, definition, origin);
        self.module.globals[symbol].linkage = Linkage::Internal;
        symbol
    }
}
