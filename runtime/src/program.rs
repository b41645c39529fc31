//! A program: its IR linked into one module, beside the machine code that came with it.

use rustc_hash::FxHashSet;
use std::path::PathBuf;
use trilane_codegen::Kernels;
use trilane_ir::Module;
use trilane_isa::Image;
use trilane_isa::object::{Definition, Machine, Object};

use crate::input::{Contents, Language};
use crate::libraries::Libraries;
use crate::symbols::{exports, imports};
use crate::{Abi, Error, Host, Input, SourceOptions, Target, source};

/// The inputs of one program, checked against each other and against the target.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) target: Target,
    pub(crate) abi: Abi,
    /// The first input's name.
    pub(crate) name: String,
    pub(crate) warnings: String,
    pub(crate) module: Option<Module>,
    pub(crate) objects: Vec<NamedObject>,
    /// An executable, which is then the only input.
    pub(crate) image: Option<Image>,
    /// Whether its host code runs natively, apart from its kernels.
    pub(crate) is_split: bool,
    pub(crate) libraries: Libraries,
    pub(crate) clang: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedObject {
    pub name: String,
    pub object: Object,
    /// Whether it is a member of an archive.
    pub on_demand: bool,
}

impl Program {
    /// [`Program::with_options`], with the default options.
    pub fn new(inputs: Vec<Input>, target: Target) -> Result<Program, Error> {
        Program::with_options(inputs, target, &SourceOptions::default())
    }

    /// Translates the C and assembly among `inputs`, and parses and links the IR. A file with no
    /// data layout adopts that of the first that has one, or else the target's.
    pub fn with_options(
        given: Vec<Input>,
        target: Target,
        options: &SourceOptions,
    ) -> Result<Program, Error> {
        let name = given.first().map(|first| first.name.clone());
        let name = name.ok_or_else(|| Error::Request("there are no input files".to_owned()))?;
        let ((mut libraries, archives), mut inputs) = (Libraries::find(options), Vec::new());
        let archives = archives.iter().map(Input::read).collect::<Result<Vec<_>, _>>()?;
        given.into_iter().chain(archives).for_each(|it| it.flatten(&mut inputs, &mut libraries));

        let has = |language| inputs.iter().any(|it| it.language() == Some(language));
        let is_for_nyuzi = |it: &Input| match &it.contents {
            Contents::Object(object) => object.machine == Machine::Nyuzi,
            Contents::Image(_) => true,
            _ => matches!(it.language(), Some(Language::Assembly | Language::AssemblyWithMacros)),
        };
        let can_split = Target::X86.check_host().is_ok() && !inputs.iter().any(is_for_nyuzi);
        let is_split = match (target, options.host) {
            (Target::Nyuzi, Some(Host::Native)) => Target::X86.check_host().map(|()| true)?,
            (Target::Nyuzi, Some(Host::Nyuzi)) | (Target::Interp, _) => false,
            (Target::X86, _) => libraries.has_opencl,
            (Target::Nyuzi | Target::Ptx, _) => {
                can_split && (libraries.has_opencl || has(Language::Cuda))
            }
        };
        // Whether the guess was wrong shows only in the IR, which must then be made with other headers.
        let is_guess = match target {
            Target::Nyuzi => is_split && options.host.is_none() && libraries.first().is_none(),
            _ => {
                target == Target::Ptx
                    && !is_split
                    && can_split
                    && (has(Language::C) || has(Language::Cpp))
            }
        };
        let (spare, link) = (is_guess.then(|| inputs.clone()), |inputs, is_split| {
            Program::link(&name, inputs, target, is_split, options)
        });
        let mut program = link(inputs, is_split)?;
        if let Some(inputs) = spare.filter(|_| {
            if is_split { program.needs_nyuzi_as_host() } else { program.has_kernels() }
        }) {
            program = link(inputs, !is_split)?;
        }
        program.is_split |= target == Target::Ptx && program.has_kernels();
        if let Some(library) =
            libraries.first().filter(|_| !program.is_split && target != Target::X86)
        {
            return Err(Error::Request(format!(
                "{library} needs a native host, and all of this program runs on {target}"
            )));
        }
        Ok(Program { libraries, ..program })
    }

    /// A program of one module with 64-bit pointers.
    pub(crate) fn of_module(module: Module, target: Target) -> Program {
        Program { module: Some(module), ..Program::empty("device code", target, Abi::Lp64) }
    }

    fn empty(name: &str, target: Target, abi: Abi) -> Program {
        let (warnings, module, objects, image, is_split, libraries, clang) = Default::default();
        Program {
            target,
            abi,
            name: name.to_owned(),
            warnings,
            module,
            objects,
            image,
            is_split,
            libraries,
            clang,
        }
    }

    fn link(
        name: &str,
        mut inputs: Vec<Input>,
        target: Target,
        is_split: bool,
        options: &SourceOptions,
    ) -> Result<Program, Error> {
        let host = if is_split { Target::X86 } else { target };
        let (abi, warnings) = source::translate(&mut inputs, host, options)?;
        let layout = inputs.iter().find_map(|input| match &input.contents {
            Contents::Ir(text) | Contents::Translated(text) => trilane_ir::header(text).data_layout,
            _ => None,
        });
        let layout = layout.as_deref().unwrap_or(abi.data_layout(host));
        let mut program = Program {
            warnings,
            is_split,
            clang: options.clang.clone(),
            ..Program::empty(name, target, abi)
        };
        let (mut modules, mut members, alone) = (Vec::new(), Vec::new(), inputs.len() == 1);
        for Input { name, contents, on_demand } in inputs {
            let modules = if on_demand { &mut members } else { &mut modules };
            match contents {
                Contents::Ir(text) => {
                    modules.push(program.checked(&name, trilane_ir::parse(&name, &text, layout)?)?)
                }
                Contents::Translated(text) => {
                    modules.push(program.checked(&name, source::parse(&name, &text, layout)?)?)
                }
                Contents::Module(module) => modules.push(program.checked(&name, *module)?),
                Contents::Source(_) | Contents::Unit(_) | Contents::Several(..) => {
                    unreachable!("every file has been translated")
                }
                Contents::Object(object) => program.add_object(name, object, on_demand)?,
                Contents::Image(_) if !alone => {
                    return Err(Error::input(
                        name,
                        "an executable cannot be linked with more files",
                    ));
                }
                Contents::Image(image) => {
                    program.check_machine(&name, Machine::Nyuzi)?;
                    program.image = Some(image);
                }
            }
        }
        program.take_needed(&mut modules, members);
        if !modules.is_empty() {
            let module = program.module.insert(trilane_ir::link(modules)?);
            crate::clang::gpu::finish_link(module)?;
            trilane_codegen::define_instructions(module, &options.machine)?;
            for place in Kernels::find(module)
                .lockstep_loads(module)
                .into_iter()
                .filter_map(|it| module.place(it))
            {
                program.warnings += &format!(
                    "warning: {place}: volatile shared memory with no __syncwarp() is a race since sm_70; the warp is kept in step\n"
                );
            }
        }
        Ok(program)
    }

    /// Adds to `modules` the `members` of archives that they and the objects lead to.
    fn take_needed(&self, modules: &mut Vec<Module>, mut members: Vec<Module>) {
        let objects = self.objects.iter().filter(|it| !members.is_empty() && !it.on_demand);
        let mut wanted = FxHashSet::from_iter(
            objects.flat_map(|it| imports(&it.object)).chain(["main"]).map(String::from),
        );
        let (mut defined, mut next) = (FxHashSet::default(), 0);
        while !members.is_empty() {
            for global in modules[next..]
                .iter()
                .flat_map(|it| it.globals.values())
                .filter(|it| !it.linkage.is_local())
            {
                if global.is_defined() { &mut defined } else { &mut wanted }
                    .insert(global.name.clone());
            }
            let supplies = |it: &trilane_ir::Global| {
                it.is_defined()
                    && it.linkage.is_exported()
                    && wanted.contains(&it.name)
                    && !defined.contains(&it.name)
            };
            let Some(index) = members.iter().position(|it| it.globals.values().any(supplies))
            else {
                return;
            };
            next = modules.len();
            modules.push(members.remove(index));
        }
    }

    /// Whether it has machine code, which is for one machine only.
    pub fn has_objects(&self) -> bool {
        !self.objects.is_empty()
    }

    /// Whether it compiles kernels as it runs, through OpenCL.
    pub fn loads_code(&self) -> bool {
        self.libraries.has_opencl
    }

    pub(crate) fn has_kernels(&self) -> bool {
        self.module().is_some_and(|module| {
            module.globals.values().any(|it| it.kernel)
                || ["trilane_launch", "trilane_launch_shared"]
                    .iter()
                    .any(|it| module.find(it).is_some())
        })
    }

    /// The lowered module, without the host's part if it has kernels that say so.
    pub(crate) fn into_device_module(mut self) -> Result<Module, Error> {
        self.module = self.module.map(|module| {
            match Vec::from_iter(module.globals.keys().filter(|&it| module.globals[it].kernel)) {
                marked if marked.is_empty() => module,
                _ => {
                    let kernels = Kernels::find(&module);
                    crate::device::DeviceCode::new(module, kernels.all(), &[]).module
                }
            }
        });
        self.into_module()
    }

    /// What clang said of its C files, and what is doubtful in its kernels, as lines of text.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// The name of its first input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The target that it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Its linked IR, if any input was IR.
    pub fn module(&self) -> Option<&Module> {
        self.module.as_ref()
    }

    /// Whether it has somewhere to start: `main`, `_start`, or an executable's entry.
    pub fn has_entry(&self) -> bool {
        self.image.is_some() || self.defines("main") || self.defines("_start")
    }

    fn defines(&self, name: &str) -> bool {
        let in_module = self.module().and_then(|module| Some(&module.globals[module.find(name)?]));
        in_module.is_some_and(|global| global.is_defined())
            || self.objects.iter().any(|named| exports(&named.object).any(|export| export == name))
    }

    pub(crate) fn check_entry(&self) -> Result<(), Error> {
        if self.has_entry() {
            return Ok(());
        }
        let advice = self.advice_on_entry();
        Err(Error::input(
            &self.name,
            format!("undefined symbol `main`: no input defines it; {advice}"),
        ))
    }

    fn advice_on_entry(&self) -> String {
        let globals = || self.module.iter().flat_map(|it| it.globals.values());
        let symbols = self.objects.iter().flat_map(|it| &it.object.symbols);
        let labels =
            symbols.filter(|it| it.definition != Definition::Undefined).map(|it| &*it.name);
        let functions = globals().filter(|it| it.body().is_some()).map(|it| &*it.name);
        let start = match self.name.rsplit('.').next() {
            Some("ll") => "define i32 @main() { ret i32 0 }",
            Some("s" | "S") => ".globl main; main: move s0, 0; ret",
            _ => "int main(void) { return 0; }",
        };
        match trilane_ir::nearest("main", labels.chain(functions)) {
            Some("main") => "add `.globl main`, since a label is private to its file".to_owned(),
            Some(other) => format!("a program starts there, so is `{other}` misspelt?"),
            None if globals().any(|it| it.kernel) => {
                "run a kernel alone with `trilane launch`".to_owned()
            }
            None => format!("a program starts there, so add one, such as `{start}`"),
        }
    }

    /// The lowered module, for a target that takes nothing else.
    pub(crate) fn into_module(self) -> Result<Module, Error> {
        let mut module =
            self.module.ok_or_else(|| Error::input(self.name, "the file holds no code"))?;
        trilane_codegen::lower(&mut module, None)?;
        Ok(module)
    }

    fn add_object(&mut self, name: String, object: Object, on_demand: bool) -> Result<(), Error> {
        self.check_machine(&name, object.machine)?;
        Abi::of_object(&object)
            .map_or(Ok(()), |abi| self.check_pointers(&name, abi.pointer_bits()))?;
        self.objects.push(NamedObject { name, object, on_demand });
        Ok(())
    }

    fn checked(&self, name: &str, module: Module) -> Result<Module, Error> {
        self.check_pointers(name, module.pointer_bits).map(|()| module)
    }

    fn check_pointers(&self, name: &str, bits: u32) -> Result<(), Error> {
        if bits == self.abi.pointer_bits() {
            return Ok(());
        }
        let (abi, others) = (self.abi.name(), self.abi.pointer_bits());
        Err(Error::input(
            name,
            format!("this has {bits}-bit pointers, but the program's ABI, {abi}, has {others}"),
        ))
    }

    fn check_machine(&self, name: &str, machine: Machine) -> Result<(), Error> {
        let own = match machine {
            Machine::Nyuzi => Target::Nyuzi,
            Machine::X86_64 => Target::X86,
            _ => return Err(Error::input(name, "this is code for none of trilane's targets")),
        };
        if own == if self.is_split { Target::X86 } else { self.target } {
            return Ok(());
        }
        Err(Error::input(
            name,
            match self.is_split {
                true => format!("this is code for {own}, and host code runs natively"),
                false => format!("this is code for {own}, and the target is {}", self.target),
            },
        ))
    }
}
