//! Loads a program into this process.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_codegen::Statistics;
use trilane_isa::object::Object;

use crate::BuildOptions;
use crate::program::NamedObject;
use crate::symbols::{exports, imports};
use crate::{Error, Program, native};

impl Program {
    pub(crate) fn load_x86(
        mut self,
        options: &BuildOptions<'_>,
    ) -> Result<(native::Program, Statistics), Error> {
        native::check_host()?;
        let compilation = self.compile_module(options, super::Purpose::Running)?;
        match native::Program::load(&needed(self.objects)) {
            Err(native::Error::UnknownSymbols(names)) => Err(Error::Undefined(
                names.iter().map(|name| compilation.undefined(name, "")).collect(),
            )),
            loaded => Ok((loaded?, compilation.statistics)),
        }
    }
}

/// The plain objects, and the archive members that they lead to.
fn needed(all: Vec<NamedObject>) -> Vec<Object> {
    let (members, plain): (Vec<_>, Vec<_>) = all.into_iter().partition(|named| named.on_demand);
    let mut defined: FxHashSet<&str> =
        plain.iter().flat_map(|named| exports(&named.object)).collect();
    let mut wanted: Vec<&str> = plain.iter().flat_map(|named| imports(&named.object)).collect();
    wanted.push("main");
    let providers = members.iter().rev().map(|named| &named.object);
    let providers: FxHashMap<&str, &Object> =
        providers.flat_map(|object| exports(object).map(move |name| (name, object))).collect();
    let mut taken = Vec::new();
    while let Some(name) = wanted.pop() {
        if let Some(&object) = providers.get(name).filter(|_| !defined.contains(name)) {
            defined.extend(exports(object));
            wanted.extend(imports(object));
            taken.push(object.clone());
        }
    }
    plain.into_iter().map(|named| named.object).chain(taken).collect()
}
