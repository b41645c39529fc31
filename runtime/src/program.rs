//! A program: its IR linked into one module, beside the machine code that came with it.

use trilane_ir::Module;
use trilane_isa::Image;
use trilane_isa::object::{Binding, Definition, Machine, Object};

use crate::input::Contents;
use crate::{Error, Input, Target};

/// The inputs of one program, checked against each other and against the target.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) target: Target,
    /// The first input's name, which is the program's `argv[0]`.
    pub(crate) name: String,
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
    /// Parses and links the IR among `inputs`. A file with no data layout adopts that of the first
    /// that has one, or else the target's.
    pub fn new(inputs: Vec<Input>, target: Target) -> Result<Program, Error> {
        let name = inputs.first().map(|first| first.name.clone());
        let name = name.ok_or_else(|| Error::Request("there are no input files".to_owned()))?;
        let layout = inputs.iter().find_map(|input| match &input.contents {
            Contents::Ir(text) => trilane_ir::header(text).data_layout,
            _ => None,
        });
        let layout = layout.as_deref().unwrap_or(target.data_layout());
        let mut program = Program { target, name, module: None, objects: Vec::new(), image: None };
        let (mut modules, alone) = (Vec::new(), inputs.len() == 1);
        for Input { name, contents } in inputs {
            match contents {
                Contents::Ir(text) => modules.push(trilane_ir::parse(&name, &text, layout)?),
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
            program.module = Some(trilane_ir::link(modules)?);
        }
        Ok(program)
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

    /// The module, for a target that takes nothing else.
    pub(crate) fn into_module(self) -> Result<Module, Error> {
        self.module.ok_or_else(|| Error::input(self.name, "the file holds no code"))
    }

    fn add_object(&mut self, name: String, object: Object, on_demand: bool) -> Result<(), Error> {
        self.check_machine(&name, object.machine)?;
        self.objects.push(NamedObject { name, object, on_demand });
        Ok(())
    }

    fn check_machine(&self, name: &str, machine: Machine) -> Result<(), Error> {
        let own = match machine {
            Machine::Nyuzi => Target::Nyuzi,
            Machine::X86_64 => Target::X86,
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

/// The names that `object` defines for others.
pub(crate) fn exports(object: &Object) -> impl Iterator<Item = &str> {
    let visible = object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
    visible.filter(|symbol| symbol.definition != Definition::Undefined).map(|symbol| &*symbol.name)
}

/// The names that `object` cannot do without.
pub(crate) fn imports(object: &Object) -> impl Iterator<Item = &str> {
    let strong = object.symbols.iter().filter(|symbol| symbol.binding == Binding::Global);
    strong.filter(|symbol| symbol.definition == Definition::Undefined).map(|symbol| &*symbol.name)
}
