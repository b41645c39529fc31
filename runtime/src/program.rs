//! A program: its IR linked into one module, beside the machine code that came with it.

use trilane_codegen::Kernels;
use trilane_ir::Module;
use trilane_isa::Image;
use trilane_isa::object::{Machine, Object};

use crate::input::Contents;
use crate::symbols::exports;
use crate::{Abi, Error, Input, SourceOptions, Target, source};

/// The inputs of one program, checked against each other and against the target.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) target: Target,
    pub(crate) abi: Abi,
    /// The first input's name.
    pub(crate) name: String,
    warnings: String,
    pub(crate) module: Option<Module>,
    pub(crate) objects: Vec<NamedObject>,
    /// An executable, which is then the only input.
    pub(crate) image: Option<Image>,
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
        mut inputs: Vec<Input>,
        target: Target,
        options: &SourceOptions,
    ) -> Result<Program, Error> {
        let name = inputs.first().map(|first| first.name.clone());
        let name = name.ok_or_else(|| Error::Request("there are no input files".to_owned()))?;
        let (abi, warnings) = source::translate(&mut inputs, target, options)?;
        let layout = inputs.iter().find_map(|input| match &input.contents {
            Contents::Ir(text) | Contents::Translated(text) => trilane_ir::header(text).data_layout,
            _ => None,
        });
        let layout = layout.as_deref().unwrap_or(abi.data_layout(target));
        let mut program =
            Program { target, abi, name, warnings, module: None, objects: Vec::new(), image: None };
        let (mut modules, alone) = (Vec::new(), inputs.len() == 1);
        for Input { name, contents } in inputs {
            match contents {
                Contents::Ir(text) => {
                    modules.push(program.checked(&name, trilane_ir::parse(&name, &text, layout)?)?)
                }
                Contents::Translated(text) => {
                    modules.push(program.checked(&name, source::parse(&name, &text, layout)?)?)
                }
                Contents::Module(module) => modules.push(program.checked(&name, *module)?),
                Contents::Source(_) => unreachable!("every source has been translated"),
                Contents::Object(object) => program.add_object(name, object, false)?,
                Contents::Archive(members) => {
                    for (member, object) in members {
                        program.add_object(format!("{name}({member})"), object, true)?;
                    }
                }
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
        if !modules.is_empty() {
            let module = program.module.insert(trilane_ir::link(modules)?);
            crate::clang::gpu::finish_link(module)?;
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

    /// What clang said of its C files, and what is doubtful in its kernels, as lines of text.
    pub fn warnings(&self) -> &str {
        &self.warnings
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
        Err(Error::input(&self.name, "undefined symbol `main`: no input defines it"))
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
        if own == self.target {
            return Ok(());
        }
        Err(Error::input(
            name,
            format!("this is code for {own}, and the target is {}", self.target),
        ))
    }
}
