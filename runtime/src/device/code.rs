//! Device code, before and after it is loaded.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use trilane_ir::{
    Definition, Global, Linkage, Module, Origin, PointerField, SHARED_SPACE, Scalar, Signature,
    Symbol, Type, Variable,
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub bytes: usize,
    /// Whether it points to memory that all threads see.
    pub is_pointer: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// What its device finds it by: on a processor, `trilane_launch_shared` and its own address.
    pub entry: [u64; 2],
}

/// What the host can name in some device code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Code {
    pub kernels: Vec<Kernel>,
    /// Each with the address at which the host can use it.
    pub variables: Vec<(String, u64)>,
}

impl Code {
    /// Where a processor's code lists its launcher, its kernels and its variables, in 64-bit words.
    pub const TABLE: &str = "__trilane_exports";

    /// Takes the addresses from that table, whose words `word` gives. Variables lie past `base`.
    pub fn bind(mut self, word: impl Fn(usize) -> u64, base: u64) -> Code {
        let count = self.kernels.len();
        (1..).zip(&mut self.kernels).for_each(|(index, it)| it.entry = [word(0), word(index)]);
        (1 + count..).zip(&mut self.variables).for_each(|(index, it)| it.1 = base + word(index));
        self
    }
}

/// A module that holds only some kernels and variables, with what they use.
pub(crate) struct DeviceCode {
    pub module: Module,
    /// It has no addresses yet.
    pub code: Code,
}

impl DeviceCode {
    pub fn new(mut module: Module, kernels: &[Symbol], variables: &[Symbol]) -> DeviceCode {
        let kept = FxHashSet::from_iter(module.reachable(kernels.iter().chain(variables).copied()));
        for (symbol, global) in module.globals.iter_mut() {
            global.kernel = kernels.contains(&symbol);
            if !kept.contains(&symbol) {
                global.undefine();
                (global.placement, global.space) = Default::default();
            } else if variables.contains(&symbol) {
                global.linkage = Linkage::External;
            }
        }
        (module.constructors, module.destructors, module.assembly) = Default::default();
        let parameter = |it: &trilane_ir::Parameter| Parameter {
            bytes: it
                .by_value
                .map_or_else(|| module.size_of(it.ty) as usize, |(size, _)| size as usize),
            is_pointer: it.by_value.is_none()
                && matches!(it.ty, Type::Scalar(Scalar::Pointer(space)) if space != SHARED_SPACE),
        };
        let kernel = |&symbol: &Symbol| {
            let global = &module.globals[symbol];
            let parameters =
                global.body().into_iter().flat_map(|it| &it.signature.params).map(parameter);
            Kernel { name: global.name.clone(), parameters: parameters.collect(), entry: [0; 2] }
        };
        let variables = variables.iter().map(|&it| (module.globals[it].name.clone(), 0)).collect();
        DeviceCode {
            code: Code { kernels: kernels.iter().map(kernel).collect(), variables },
            module,
        }
    }

    /// No kernels, for a program that loads its own.
    pub fn empty() -> DeviceCode {
        DeviceCode::new(Module::new(crate::Target::X86.data_layout().to_owned(), 64), &[], &[])
    }

    /// Adds [`Code::TABLE`], and gives its symbol.
    pub fn add_table(&mut self) -> Symbol {
        let DeviceCode { module, code } = self;
        let signature = Signature::new([Type::PTR, Type::PTR, Type::PTR, Type::I32], Type::Void);
        let launcher = module.declare("trilane_launch_shared", &signature, Origin::UNKNOWN);
        let names =
            code.kernels.iter().map(|it| &it.name).chain(code.variables.iter().map(|it| &it.0));
        let targets = [launcher].into_iter().chain(names.filter_map(|name| module.find(name)));
        let pointers = (0..).zip(targets).map(|(index, target)| PointerField {
            offset: 8 * index,
            target,
            addend: 0,
        });
        let pointers = Vec::from_iter(pointers);
        let bytes = vec![0; 8 * pointers.len()];
        let table =
            Variable { size: bytes.len() as u64, align: 8, bytes, pointers, constant: true };
        module.add(Global::new(Code::TABLE, Definition::Variable(Some(table)), Origin::UNKNOWN))
    }
}
