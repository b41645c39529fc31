//! Links a Nyuzi executable.

use std::path::Path;

use trilane_isa::link::{self, Undefined};
use trilane_isa::nyuzi::config::Config;
use trilane_isa::{Image, nyuzi};

use super::Compilation;
use crate::BuildOptions;
use crate::machine::record_needs;
use crate::program::NamedObject;
use crate::{Error, Program, guest};

impl Program {
    /// `place` is told how many bytes the program takes, and gives the address for them.
    pub(crate) fn link_nyuzi(
        mut self,
        options: &BuildOptions<'_>,
        place: Option<&mut dyn FnMut(u32) -> Result<u32, Error>>,
    ) -> Result<(Image, Compilation), Error> {
        if let Some(image) = self.image {
            return Ok((image, Compilation::default()));
        }
        let mut layout = link::Options::default();
        (layout.image_base, layout.keep_unused) = (options.image_base, options.keep_unused);
        match options.script.filter(|_| place.is_none()) {
            // A script may name or define another entry point.
            Some(path) => layout.script = Some(read_script(path)?),
            None => self.check_entry()?,
        }
        let main = self.module().and_then(|module| module.globals[module.find("main")?].body());
        let main_takes_arguments = main.is_none_or(|main| !main.signature.params.is_empty());
        let compilation = self.compile_module(options, super::Purpose::Running)?;
        let (abi, machine) = (self.abi, &options.machine.cloned().unwrap_or_default());
        self.objects.extend(options.stack_bytes.map(|it| stack_sizes(it, machine)).transpose()?);
        let objects = self.objects.iter().map(|named| &named.object).collect();
        let mut library = guest::Needs { abi, machine, objects, main_takes_arguments }.compile()?;
        let all = self.objects.iter().map(|it| (&*it.name, &it.object));
        let record =
            record_needs(all.chain(library.iter().map(|it| ("the library", it))), machine)?;
        library.extend(record);
        let library = library.into_iter().map(|object| link::Input::new("the library", object));
        let input = |NamedObject { name, object, on_demand }| match on_demand {
            true => link::Input::on_demand(name, object),
            false => link::Input::new(name, object),
        };
        let inputs: Vec<_> = self.objects.into_iter().map(input).chain(library).collect();
        match link::link(&inputs, &layout) {
            Err(link::Error::Undefined(missing)) => {
                let error = |Undefined { symbol, input, user, .. }: &Undefined| {
                    compilation.undefined(symbol, &format!(", used by `{user}` in {input}"))
                };
                Err(Error::Undefined(missing.iter().map(error).collect()))
            }
            linked => {
                let mut image = linked?;
                if let Some(place) = place {
                    let end = image.segments.last().map_or(0, |it| it.end() as u32);
                    layout.image_base = place(end.saturating_sub(layout.image_base))?;
                    image = link::link(&inputs, &layout)?;
                }
                crate::lines::add(&mut image, &compilation.lines);
                Ok((image, compilation))
            }
        }
    }
}

fn read_script(path: &Path) -> Result<link::Script, Error> {
    let name = path.display();
    let text = crate::files::read_to_string(path).map_err(|cause| Error::input(&name, cause))?;
    link::Script::parse(&text).map_err(|error| {
        Error::input(format!("{name}:{}:{}", error.line, error.column), error.message)
    })
}

/// The words from which start-up code takes the size of each thread's stack.
fn stack_sizes(bytes: u32, machine: &Config) -> Result<NamedObject, Error> {
    const STACK_ALIGNMENT: u64 = 64;
    let (name, bytes) =
        ("--stack-size".to_owned(), u64::from(bytes).next_multiple_of(STACK_ALIGNMENT));
    let word = |symbol| {
        format!(".section .rodata\n.p2align 2\n.globl {symbol}\n{symbol}: .long {bytes}\n")
    };
    let text = ["__trilane_stack_bytes", "__trilane_worker_stack_bytes"].map(word).concat();
    Ok(NamedObject { object: nyuzi::assemble_for(&name, &text, machine)?, name, on_demand: false })
}
