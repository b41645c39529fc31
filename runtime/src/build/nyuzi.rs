//! Links a Nyuzi executable.

use trilane_codegen::Statistics;
use trilane_isa::Image;
use trilane_isa::link::{self, Undefined};

use super::BuildOptions;
use crate::program::NamedObject;
use crate::{Abi, Error, Program, guest};

impl Program {
    pub(crate) fn link_nyuzi(
        mut self,
        options: &BuildOptions<'_>,
    ) -> Result<(Image, Statistics), Error> {
        if let Some(image) = self.image {
            return Ok((image, Statistics::default()));
        }
        self.check_entry()?;
        let main = self.module().and_then(|module| module.globals[module.find("main")?].body());
        let main_takes_arguments = main.is_none_or(|main| !main.signature.params.is_empty());
        let abi = Abi::of(self.module());
        let compilation = self.compile_module(options, false)?;
        let objects = self.objects.iter().map(|named| &named.object).collect();
        let library = guest::Needs { abi, objects, main_takes_arguments }.compile()?;
        let library = library.into_iter().map(|object| link::Input::new("the library", object));
        let input = |NamedObject { name, object, on_demand }| match on_demand {
            true => link::Input::on_demand(name, object),
            false => link::Input::new(name, object),
        };
        let inputs: Vec<_> = self.objects.into_iter().map(input).chain(library).collect();
        match link::link(&inputs, &link::Options::default()) {
            Err(link::Error::Undefined(missing)) => {
                let error = |Undefined { symbol, input, user, .. }: &Undefined| {
                    compilation.undefined(symbol, &format!(", used by `{user}` in {input}"))
                };
                Err(Error::Undefined(missing.iter().map(error).collect()))
            }
            linked => Ok((linked?, compilation.statistics)),
        }
    }
}
