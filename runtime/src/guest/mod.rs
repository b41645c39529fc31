//! The library that programs link with everywhere but on x86: start-up code, builtins, libc and maths.
//!
//! Its C is in `runtime/guest`, and is built into trilane as IR, one unit for each source file and
//! ABI. A program pays only for what it uses: the units that define its missing names are parsed,
//! and just the functions that those names reach are compiled.

mod headers;
mod selection;
mod units;

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use trilane_codegen::{self as codegen, Architecture};
use trilane_ir::{Definition, Error, Function, Global, Linkage, Module, Origin};
use trilane_isa::nyuzi::config::Config;
use trilane_isa::nyuzi::{self, assemble_for};
use trilane_isa::object::Object;

pub(crate) use self::headers::{EVERYWHERE, LIBRARY};
use self::selection::Selection;
use crate::Abi;
use crate::symbols::{exports, imports};

const ASSEMBLY: [(&str, &str); 4] = [
    ("start.s", include_str!("../../guest/nyuzi/start.s")),
    ("stacks.s", include_str!("../../guest/nyuzi/stacks.s")),
    ("copy.s", include_str!("../../guest/nyuzi/copy.s")),
    ("setjmp.s", include_str!("../../guest/nyuzi/setjmp.s")),
];

/// Start-up code calls this instead of `main`, if it is linked.
const MAIN_WITH_ARGUMENTS: &str = "__trilane_main_with_arguments";

/// What a Nyuzi program needs of the library, and how to compile that.
pub(crate) struct Needs<'a> {
    pub abi: Abi,
    pub machine: &'a Config,
    /// The program's own objects, whose definitions take the place of the library's.
    pub objects: Vec<&'a Object>,
    pub main_takes_arguments: bool,
}

impl Needs<'_> {
    /// The objects that supply the program's missing names, as far as the library has them.
    ///
    /// They take longer to compile than a small program does, and its next version most often needs
    /// the same, so each thread remembers its last.
    pub(crate) fn compile(&self) -> Result<Vec<Object>, Error> {
        type Key = (Abi, Config, bool, [Vec<String>; 2]);
        thread_local!(static LAST: RefCell<Option<(Key, Vec<Object>)>> = const { RefCell::new(None) });
        let names = [
            self.objects.iter().flat_map(|it| exports(it)).map(str::to_owned).collect(),
            self.objects.iter().flat_map(|it| imports(it)).map(str::to_owned).collect(),
        ];
        let key = (self.abi, self.machine.clone(), self.main_takes_arguments, names);
        let objects = match LAST.take() {
            Some((last, objects)) if last == key => objects,
            _ => self.compile_afresh()?,
        };
        LAST.set(Some((key, objects.clone())));
        Ok(objects)
    }

    fn compile_afresh(&self) -> Result<Vec<Object>, Error> {
        let defined: FxHashSet<&str> = self.objects.iter().flat_map(|it| exports(it)).collect();
        let checks = u8::from(nyuzi::Needs::all_of(self.machine) != nyuzi::Needs::default());
        let assemble = |name: &str, text: &str| {
            assemble_for(name, &text.replace("CHECKS_MACHINE", &checks.to_string()), self.machine)
                .expect("the library's assembly is tested")
        };
        let mut spare = Vec::from_iter(ASSEMBLY.map(|(name, text)| assemble(name, text)));
        let mut wanted: Vec<String> =
            self.objects.iter().flat_map(|it| imports(it)).map(str::to_owned).collect();
        wanted.push("_start".to_owned());
        if self.main_takes_arguments && !defined.contains("_start") {
            wanted.push(MAIN_WITH_ARGUMENTS.to_owned());
        }
        let mut selection = Selection::new(self.abi, &units::FOR_NYUZI);
        selection.options.machine = self.machine.clone();
        let (mut assembled, mut compiled) = (Vec::new(), Vec::new());
        // Only compiled code shows which builtins it calls, so this takes a few rounds.
        while !wanted.is_empty() {
            let missing =
                selection.add(std::mem::take(&mut wanted), |name| defined.contains(name))?;
            let is_needed = |object: &mut Object| exports(object).any(|it| missing.contains(it));
            for object in spare.extract_if(.., is_needed) {
                wanted.extend(imports(&object).map(str::to_owned));
                assembled.push(object);
            }
            compiled.resize(selection.parts.len(), None);
            for (part, object) in selection.parts.iter_mut().zip(&mut compiled) {
                if std::mem::take(&mut part.has_grown) {
                    let mut options = codegen::Options::new(Architecture::Nyuzi);
                    // Its loops are short, and every program would pay for longer code.
                    (options.vectorize, options.machine) = (false, self.machine.clone());
                    options.roots = Some(part.roots.clone());
                    *object = codegen::compile(&mut part.module, &options)?.object;
                    wanted.extend(object.iter().flat_map(imports).map(str::to_owned));
                }
            }
        }
        let (arithmetic, others): (Vec<_>, Vec<_>) =
            selection.parts.iter().zip(compiled).partition(|it| it.0.is_arithmetic());
        assembled.extend(others.into_iter().filter_map(|it| it.1));
        if !arithmetic.is_empty() {
            // The simulator counts the cycles that are spent between these.
            let [start, end] = trilane_isa::Image::ARITHMETIC
                .map(|name| assemble("arithmetic.s", &format!(".text\n.globl {name}\n{name}:")));
            assembled.extend(
                [start]
                    .into_iter()
                    .chain(arithmetic.into_iter().filter_map(|it| it.1))
                    .chain([end]),
            );
        }
        Ok(assembled)
    }
}

/// Adds to a module with 64-bit pointers whatever it lacks of the library that runs on any machine.
pub(crate) fn link_portable(module: Module) -> Result<Module, Error> {
    link_missing(module, Selection::new(Abi::Lp64, &units::PORTABLE), &[], |_| {})
}

/// Adds what native code, with the `objects` beside it, uses of OpenMP's runtime and of CUDA's.
pub(crate) fn link_native(
    module: Option<Module>,
    objects: &[&Object],
    supplied: &[&str],
) -> Result<Option<Module>, Error> {
    let selection = Selection::new(Abi::Lp64, &units::NATIVE);
    let imported = FxHashSet::from_iter(objects.iter().flat_map(|it| imports(it)));
    let mut supplied =
        Vec::from_iter(supplied.iter().copied().chain(objects.iter().flat_map(|it| exports(it))));
    // Code that gcc made for its own OpenMP runtime must ask that one about its threads.
    if imported.iter().any(|it| it.starts_with("GOMP_")) {
        supplied.extend(imported.iter().filter(|it| it.starts_with("omp_")));
    }
    let mut wanted = Vec::from_iter(
        imported.into_iter().filter(|it| selection.has(it) && !supplied.contains(it)),
    );
    wanted.sort_unstable();
    let empty = || Module::new(crate::Target::X86.data_layout().to_owned(), 64);
    let Some(mut module) = module.or_else(|| (!wanted.is_empty()).then(empty)) else {
        return Ok(None);
    };
    wanted.iter().for_each(|name| _ = module.declare(name, &Default::default(), Origin::UNKNOWN));
    let mut module = link_missing(module, selection, &supplied, |_| {})?;
    for symbol in Vec::from_iter(wanted.iter().filter_map(|name| module.find(name))) {
        module.globals[symbol].linkage = Linkage::External;
    }
    Ok(Some(module))
}

/// The same for the interpreter, which has the functions in `supplied`. The library's code gets no
/// origins, so that a fault in it is reported at the program's own call.
pub(crate) fn link_for_interpreter(
    mut module: Module,
    abi: Abi,
    supplied: &[&str],
) -> Result<Module, Error> {
    let is_nvvm = module.triple.as_ref().is_some_and(|it| it.starts_with("nvptx"));
    if let Some(vprintf) =
        module.find("vprintf").filter(|&it| is_nvvm && !module.globals[it].is_defined())
    {
        let packed =
            module.declare("__trilane_packed_printf", &Default::default(), Origin::UNKNOWN);
        let global = &mut module.globals[vprintf];
        (global.definition, global.linkage) = (Definition::Alias(packed, 0), Linkage::Internal);
    }
    // The library's `va_list` is that of x86-64, which serves unless the program walks one itself.
    if is_nvvm && module.bodies().all(|(_, body)| body.signature.variadic.is_none()) {
        module.triple = None;
    }
    link_missing(module, Selection::new(abi, &units::PORTABLE), supplied, |body| {
        body.rewrite_nodes(|node| node.origin = Origin::UNKNOWN)
    })
}

fn link_missing(
    module: Module,
    mut selection: Selection,
    supplied: &[&str],
    adapt: fn(&mut Function),
) -> Result<Module, Error> {
    let undefined = module.globals.values().filter(|global| !global.is_defined());
    let is_defined = |name: &str| {
        module.find(name).is_some_and(|it| module.globals[it].is_defined())
            || supplied.contains(&name)
    };

    selection.add(undefined.map(|global| global.name.clone()).collect(), is_defined)?;
    let mut modules = vec![module];
    for mut part in selection.parts {
        let weak = part.module.globals.values_mut().filter(|it| it.linkage == Linkage::Weak);
        weak.filter(|it| it.is_defined()).for_each(|it| it.linkage = Linkage::LinkOnce);
        part.module.globals.values_mut().filter_map(Global::body_mut).for_each(adapt);
        modules.push(part.module);
    }
    trilane_ir::link(modules)
}

#[cfg(test)]
mod tests {
    use trilane_isa::link::{self, Input};

    use super::*;
    use trilane_isa::nyuzi::assemble;

    #[test]
    fn every_name_compiles_and_links_in_every_abi() {
        for abi in Abi::ALL {
            let names = units::index(abi, &units::FOR_NYUZI).into_keys();
            let uses: String = names.map(|name| format!(".long {name}\n")).collect();
            let program = assemble("all.s", &format!(".globl main\nmain: ret\n{uses}")).unwrap();
            let needs = Needs {
                abi,
                machine: &Config::default(),
                objects: vec![&program],
                main_takes_arguments: true,
            };
            let objects = needs.compile().unwrap().into_iter().chain([program.clone()]);
            let inputs: Vec<_> = objects.map(|object| Input::new("", object)).collect();
            link::link(&inputs, &link::Options::default()).unwrap();
        }
    }

    #[test]
    fn a_program_gets_only_what_it_reaches_and_lacks() {
        let text = ".globl main, malloc\nmain: call strdup\nmalloc: ret";
        let program = assemble("copy.s", text).unwrap();
        let needs = Needs {
            abi: Abi::Ilp32,
            machine: &Config::default(),
            objects: vec![&program],
            main_takes_arguments: false,
        };
        let objects = needs.compile().unwrap();
        let has = |name| objects.iter().flat_map(exports).any(|it| it == name);
        assert_eq!(["strdup", "memcpy", "exit"].map(has), [true; 3]);
        assert_eq!(["malloc", "sbrk", "strcmp", "printf"].map(has), [false; 4]);
    }
}
