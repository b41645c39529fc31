//! Joins modules into one, and finds what a symbol needs.
//!
//! Offsets were resolved when each module was parsed, so linking only renumbers: symbols, types,
//! alias tags and origins. The strongest definition of each external name wins, and the first of equals.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Aggregate, AggregateLayout, AliasTag, Constant, Definition, Error, Global, Linkage, Module, Op,
    Origin, Signature, Symbol, Type,
};

/// Links `modules`. The result has the first one's data layout, and the triple of the last
/// that defines a variadic function, or else the first.
///
/// Internal symbols are renamed where their names clash. Two external definitions of a name, a name
/// that is both function and variable, and differing pointer sizes are errors.
pub fn link(mut modules: Vec<Module>) -> Result<Module, Error> {
    if modules.len() <= 1 {
        return modules.pop().ok_or_else(|| Error::new("there is nothing to link", None));
    }
    let mut linked = Module::new(modules[0].data_layout.clone(), modules[0].pointer_bits);
    let globals = modules.iter().flat_map(|module| module.globals.values());
    let external = globals.filter(|global| !global.linkage.is_local());
    let mut names = Names {
        external: external.map(|global| global.name.clone()).collect(),
        renamed: FxHashMap::default(),
    };
    for module in modules {
        add(&mut linked, module, &mut names)?;
    }
    linked.constructors.sort_by_key(|constructor| constructor.0);
    linked.destructors.sort_by_key(|destructor| destructor.0);
    linked.replace_aliases(|alias| !alias.linkage.is_interposable())?;
    Ok(linked)
}

struct Names {
    external: FxHashSet<String>,
    /// The last suffix given to each internal name.
    renamed: FxHashMap<String, u32>,
}

impl Names {
    fn fresh(&mut self, linked: &Module, name: &str) -> String {
        let mut fresh = name.to_owned();
        while self.external.contains(&fresh) || linked.find(&fresh).is_some() {
            let suffix = self.renamed.entry(name.to_owned()).or_default();
            *suffix += 1;
            fresh = format!("{name}.{suffix}");
        }
        fresh
    }
}

fn add(linked: &mut Module, module: Module, names: &mut Names) -> Result<(), Error> {
    if module.pointer_bits != linked.pointer_bits {
        let (own, others) = (module.pointer_bits, linked.pointer_bits);
        let message =
            format!("this file has {own}-bit pointers, but those before it have {others}");
        return Err(Error::new(message, module.places.values().next().cloned()));
    }
    linked.assembly += &module.assembly;
    // A kernel's triple must not decide how the host's `va_list` looks.
    let has_variadics = module.bodies().any(|(_, body)| body.signature.variadic.is_some());
    if linked.triple.is_none() || has_variadics && module.triple.is_some() {
        linked.triple = module.triple;
    }
    let mut map = Renumbering { first_origin: linked.places.len(), ..Renumbering::default() };
    map.tags = linked.alias_types.absorb(&module.alias_types);
    for (_, place) in module.places {
        linked.places.push(place);
    }
    for (_, layout) in module.aggregates.iter() {
        let mut layout = layout.clone();
        match &mut layout {
            AggregateLayout::Struct { fields, .. } => {
                fields.iter_mut().for_each(|f| map.ty(&mut f.0))
            }
            AggregateLayout::Array { element, .. } => map.ty(element),
        }
        map.aggregates.push(linked.aggregates.intern(layout));
    }
    let first_new = linked.globals.len();
    for global in module.globals.values() {
        let name = match global.linkage.is_local() {
            true => names.fresh(linked, &global.name),
            false => global.name.clone(),
        };
        let definition = Definition::Variable(None);
        let known = linked.find(&name);
        map.symbols.push(
            known.unwrap_or_else(|| linked.add(Global::new(name, definition, global.origin))),
        );
    }
    for (old, mut global) in module.globals {
        let symbol = map.symbols[old];
        map.global(&mut global);
        global.name.clone_from(&linked.globals[symbol].name);
        if symbol.index() >= first_new {
            linked.globals[symbol] = global;
        } else {
            merge(linked, symbol, global)?;
        }
    }
    let renumbered = |&(priority, old): &(u32, Symbol)| (priority, map.symbols[old]);
    linked.constructors.extend(module.constructors.iter().map(renumbered));
    linked.destructors.extend(module.destructors.iter().map(renumbered));
    Ok(())
}

fn merge(linked: &mut Module, symbol: Symbol, new: Global) -> Result<(), Error> {
    let old = &linked.globals[symbol];
    let conflict = |what: &str| {
        let earlier =
            linked.place(old.origin).map_or("elsewhere".to_owned(), |at| format!("at {at}"));
        Err(Error::new(
            format!("`{}` {what} {earlier}", old.name),
            linked.place(new.origin).cloned(),
        ))
    };
    let strength = |global: &Global| match (global.is_defined(), global.linkage) {
        (false, Linkage::Weak) => 0,
        (false, _) => 1,
        (true, Linkage::AvailableExternally) => 2,
        (true, Linkage::LinkOnce | Linkage::LinkOnceOdr) => 3,
        (true, Linkage::Weak | Linkage::WeakOdr | Linkage::Common) => 4,
        (true, _) => 5,
    };
    let is_strong = |global: &Global| global.is_defined() && global.linkage == Linkage::External;
    match (&old.definition, &new.definition) {
        (Definition::Function(..), Definition::Variable(_)) => {
            return conflict("is a variable here, but a function");
        }
        (Definition::Variable(_), Definition::Function(..)) => {
            return conflict("is a function here, but a variable");
        }
        _ if old.placement.thread_local.is_some() != new.placement.thread_local.is_some() => {
            return conflict(match new.placement.thread_local {
                Some(_) => "is thread-local here, but not",
                None => "is not thread-local here, but is",
            });
        }
        _ if is_strong(old) && is_strong(&new) => return conflict("is already defined"),
        _ => {}
    }
    // C's tentative definitions of one array may differ in size.
    let size = |global: &Global| match &global.definition {
        Definition::Variable(Some(variable)) if variable.bytes.is_empty() => variable.size,
        _ => u64::MAX,
    };
    let larger = size(&new) != u64::MAX && size(&new) > size(old);
    let (kernel, used) = (old.kernel || new.kernel, old.placement.used.max(new.placement.used));
    // The narrowest holds, and `hidden` sorts before `protected`.
    let visibility = old.placement.visibility.into_iter().chain(new.placement.visibility).min();
    if strength(&new) > strength(old) || strength(&new) == strength(old) && larger {
        linked.globals[symbol] = new;
    }
    let global = &mut linked.globals[symbol];
    (global.kernel, global.placement.used, global.placement.visibility) =
        (kernel, used, visibility);
    Ok(())
}

impl Module {
    /// Lets what each alias names stand for it: in other aliases, and everywhere if it `is_final`.
    pub fn replace_aliases(&mut self, is_final: fn(&Global) -> bool) -> Result<(), Error> {
        let mut targets: SecondaryMap<Symbol, Option<(Symbol, i64)>> = SecondaryMap::new();
        for (alias, global) in &self.globals {
            let (mut symbol, mut offset, mut steps) = (alias, 0i64, 0);
            while let Definition::Alias(target, more) = self.globals[symbol].definition {
                (symbol, offset, steps) = (target, offset.wrapping_add(more), steps + 1);
                targets[alias] = Some((symbol, offset));
                if steps > self.globals.len() {
                    let message = format!("the alias `{}` names itself", global.name);
                    return Err(Error::new(message, self.place(global.origin).cloned()));
                }
            }
        }
        if targets.values().any(Option::is_some) {
            let finals = Vec::from_iter(self.globals.values().map(is_final));
            for global in self.globals.values_mut() {
                let is_alias = matches!(global.definition, Definition::Alias(..));
                rewrite_addresses(global, &|symbol, offset| {
                    if let Some((target, more)) =
                        targets[*symbol].filter(|_| is_alias || finals[symbol.index()])
                    {
                        (*symbol, *offset) = (target, offset.wrapping_add(more));
                    }
                });
            }
        }
        Ok(())
    }
}

fn rewrite_addresses(global: &mut Global, change: &impl Fn(&mut Symbol, &mut i64)) {
    fn rewrite(constant: &mut Constant, change: &impl Fn(&mut Symbol, &mut i64)) {
        match constant {
            Constant::Address(symbol, offset) => change(symbol, offset),
            Constant::Elements(elements) => elements.iter_mut().for_each(|e| rewrite(e, change)),
            _ => {}
        }
    }
    match &mut global.definition {
        Definition::Alias(symbol, offset) => change(symbol, offset),
        Definition::Variable(Some(variable)) => {
            variable
                .pointers
                .iter_mut()
                .for_each(|field| change(&mut field.target, &mut field.addend));
        }
        Definition::Function(_, Some(body)) => {
            body.personality.iter_mut().for_each(|symbol| change(symbol, &mut 0));
            body.rewrite_nodes(|node| {
                if let Op::Const(constant) = &mut node.op {
                    rewrite(constant, change);
                }
            });
        }
        Definition::Variable(None) | Definition::Function(_, None) => {}
    }
}

/// From the numbers of one module to those of the linked one.
#[derive(Default)]
struct Renumbering {
    symbols: PrimaryMap<Symbol, Symbol>,
    aggregates: PrimaryMap<Aggregate, Aggregate>,
    tags: Vec<Option<AliasTag>>,
    first_origin: usize,
}

impl Renumbering {
    fn ty(&self, ty: &mut Type) {
        if let Type::Aggregate(aggregate) = ty {
            *aggregate = self.aggregates[*aggregate];
        }
    }

    fn origin(&self, origin: &mut Origin) {
        if *origin != Origin::UNKNOWN {
            *origin = Origin::new(origin.index() + self.first_origin);
        }
    }

    fn signature(&self, signature: &mut Signature) {
        signature.params.iter_mut().chain(&mut signature.results).for_each(|p| self.ty(&mut p.ty));
    }

    fn global(&self, global: &mut Global) {
        self.origin(&mut global.origin);
        if let Definition::Function(signature, body) = &mut global.definition {
            self.signature(signature);
            if let Some(body) = body {
                self.signature(&mut body.signature);
                body.rewrite_nodes(|node| {
                    self.ty(&mut node.ty);
                    self.origin(&mut node.origin);
                    if let Op::Call(signature) | Op::Invoke(signature, _) = &mut node.op {
                        self.signature(Arc::make_mut(signature));
                    }
                    if let Some(access) = node.op.access_mut() {
                        access.tag = access.tag.and_then(|tag| self.tags[tag.index()]);
                    }
                });
            }
        }
        rewrite_addresses(global, &|symbol, _| *symbol = self.symbols[*symbol]);
    }
}
