//! Loads a program into this process.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_codegen::Statistics;
use trilane_isa::object::Object;

use super::Purpose;
use crate::BuildOptions;
use crate::program::NamedObject;
use crate::symbols::{exports, imports};
use crate::{Error, Program, guest, native};

impl Program {
    pub(crate) fn load_x86(
        self,
        options: &BuildOptions<'_>,
    ) -> Result<(native::Program, Statistics), Error> {
        let (objects, statistics) = self.compile_native(options, Purpose::Running, &[])?;
        Ok((native::Program::load(&objects)?, statistics))
    }

    /// The objects of host code, whose loader will define the names in `supplied`.
    pub(crate) fn compile_host(
        self,
        options: &BuildOptions<'_>,
        supplied: &[&str],
    ) -> Result<Vec<Object>, Error> {
        Ok(self.compile_native(options, Purpose::Hosting, supplied)?.0)
    }

    pub(super) fn compile_native(
        mut self,
        options: &BuildOptions<'_>,
        purpose: Purpose,
        supplied: &[&str],
    ) -> Result<(Vec<Object>, Statistics), Error> {
        native::check_host()?;
        self.libraries.open()?;
        let others = Vec::from_iter(self.objects.iter().map(|it| &it.object));
        self.module = guest::link_native(self.module, &others, supplied)?;
        let compilation = self.compile_module(options, purpose)?;
        let objects = needed(self.objects);
        match native::check_symbols(&objects, supplied) {
            Err(native::Error::UnknownSymbols(names)) => Err(Error::Undefined(
                names.iter().map(|name| compilation.undefined(name, "")).collect(),
            )),
            checked => Ok(checked.map(|()| (objects, compilation.statistics))?),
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
