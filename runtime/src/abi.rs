//! The one ABI of a link, which decides how C is compiled and which library joins the program.

use trilane_isa::object::{Binding, Object, Symbol};

use crate::input::{Contents, Language};
use crate::{Input, Target};

/// The sizes of C's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Abi {
    /// 64-bit `long` and pointers, with the types of x86-64.
    Lp64,
    /// 32-bit `long` and pointers.
    Ilp32,
    /// The same with a 32-bit `double`, as in Nyuzi's own toolchain.
    Upstream,
}

/// An ELF header has no room for the ABI, so our Nyuzi objects name it in a local symbol.
const MARK: &str = "__trilane_abi_";

impl Abi {
    /// Every ABI.
    pub const ALL: [Abi; 3] = [Abi::Lp64, Abi::Ilp32, Abi::Upstream];

    /// Its name on the command line, and in the guest library.
    pub fn name(self) -> &'static str {
        match self {
            Abi::Lp64 => "lp64",
            Abi::Ilp32 => "ilp32",
            Abi::Upstream => "upstream",
        }
    }

    pub(crate) fn pointer_bits(self) -> u32 {
        if self == Abi::Lp64 { 64 } else { 32 }
    }

    /// The ABI of the first input that shows one. Nyuzi code that shows none is taken to be for
    /// upstream's toolchain, unless something is compiled beside it.
    pub(crate) fn of_link(inputs: &[Input], target: Target) -> Abi {
        let shown = inputs.iter().find_map(|input| match &input.contents {
            Contents::Ir(text) => Abi::of_ir(text, target),
            Contents::Source(source)
                if matches!(source.language, Language::Cuda | Language::OpenCl) =>
            {
                Some(Abi::Lp64)
            }
            Contents::Module(module) => {
                Some(Abi::of_header(module.pointer_bits, module.triple.as_deref()))
            }
            Contents::Object(object) => Abi::of_object(object),
            Contents::Unit(unit) if matches!(target, Target::Nyuzi | Target::Interp) => {
                Some(unit.abi)
            }
            _ => None,
        });
        let is_compiled = |input: &Input| match &input.contents {
            Contents::Source(source) => matches!(source.language, Language::C | Language::Cpp),
            contents => matches!(contents, Contents::Ir(_)),
        };
        shown.unwrap_or(match target {
            Target::Nyuzi if inputs.iter().any(is_compiled) => Abi::Ilp32,
            Target::Nyuzi => Abi::Upstream,
            _ => Abi::Lp64,
        })
    }

    fn of_ir(text: &str, target: Target) -> Option<Abi> {
        let header = trilane_ir::header(text);
        match (header.pointer_bits(), header.triple.as_deref()) {
            (Some(bits), triple) => Some(Abi::of_header(bits, triple)),
            // A triple alone fixes no offsets, so the module can take another machine's layout.
            _ if matches!(target, Target::X86 | Target::Ptx) => None,
            (None, triple) => Some(Abi::of_header(32, triple)).filter(|&abi| abi == Abi::Upstream),
        }
    }

    fn of_header(pointer_bits: u32, triple: Option<&str>) -> Abi {
        match triple {
            _ if pointer_bits == 64 => Abi::Lp64,
            Some(triple) if triple.starts_with("nyuzi") => Abi::Upstream,
            _ => Abi::Ilp32,
        }
    }

    pub(crate) fn of_object(object: &Object) -> Option<Abi> {
        let name = object.symbols.iter().find_map(|symbol| symbol.name.strip_prefix(MARK))?;
        Abi::ALL.into_iter().find(|abi| abi.name() == name)
    }

    /// The data layout of a link in which no module has one.
    pub(crate) fn data_layout(self, target: Target) -> &'static str {
        match self {
            Abi::Lp64 if target == Target::Nyuzi => Target::X86.data_layout(),
            Abi::Lp64 => target.data_layout(),
            Abi::Ilp32 | Abi::Upstream => Target::Nyuzi.data_layout(),
        }
    }

    /// Records it in a Nyuzi object and in the object's assembly.
    pub(crate) fn mark(self, object: &mut Object, assembly: Option<&mut String>) {
        let name = format!("{MARK}{}", self.name());
        if let Some(assembly) = assembly {
            assembly.push_str(&format!("\t.set {name}, 0\n"));
        }
        object.add_symbol(Symbol { binding: Binding::Local, ..Symbol::absolute(name, 0) });
    }
}
