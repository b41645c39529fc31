//! A whole module: its variables, aliases and functions, and the lists and metadata around them.

use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::function::{FunctionPrinter, Naming};
use super::signature::function_attributes;
use super::{Printer, address_space, braces, identifier, join};
use crate::keywords::{LINKAGES, PTX_KERNEL, name};
use crate::text::quoted;
use crate::{Definition, Global, Linkage, Module, Symbol, Variable};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = Some(&self.data_layout).filter(|it| !it.is_empty());
        for (kind, text) in [("datalayout", layout), ("triple", self.triple.as_ref())] {
            text.map_or(Ok(()), |text| writeln!(f, "target {kind} = {}", quoted(text.as_bytes())))?;
        }
        for line in self.assembly.lines() {
            writeln!(f, "module asm {}", quoted(line.as_bytes()))?;
        }
        let mut printer = Printer { is_complete: true, ..Printer::new(self) };
        let (mut variables, mut functions) = (String::new(), String::new());
        let defined = self.globals.values().filter(|it| it.is_defined());
        for (name, kind) in
            BTreeMap::from_iter(defined.filter_map(|it| it.placement.comdat.clone()))
        {
            writeln!(variables, "${} = comdat {kind}", identifier(&name))?;
        }
        let used = FxHashSet::from_iter(
            self.globals.keys().flat_map(|it| self.references(it)).map(|it| it.0),
        );
        // LLVM may not know an intrinsic that has been expanded, and takes no alias of a declaration.
        let is_leftover = |symbol, global: &Global| {
            !used.contains(&symbol)
                && match global.definition {
                    Definition::Alias(target, _) => {
                        global.linkage.is_local() && !self.globals[target].is_defined()
                    }
                    _ => global.intrinsic().is_some(),
                }
        };
        let kept = self.globals.iter().filter(|it| !is_leftover(it.0, it.1)).map(|it| it.1);
        for global in kept.filter(|it| it.inline_assembly().is_none()) {
            match (&global.definition, printer.global(global)) {
                (Definition::Function(..), text) if global.intrinsic().is_some() => {
                    _ = printer.intrinsics.insert(global.name.clone(), text)
                }
                (Definition::Function(..), text) => writeln!(functions, "\n{text}")?,
                (_, text) => writeln!(variables, "{text}")?,
            }
        }
        variables += &printer.lists();
        write!(f, "\n{}{variables}{functions}", printer.definitions)?;
        printer.intrinsics.values().try_for_each(|declaration| writeln!(f, "\n{declaration}"))?;
        f.write_str(&printer.metadata())
    }
}

/// The words that are there, each after a space.
fn words<const N: usize>(words: [Option<&str>; N]) -> String {
    words.into_iter().flatten().flat_map(|word| [" ", word]).collect()
}

impl Printer<'_> {
    fn global(&mut self, global: &Global) -> String {
        let (own, placement) = (identifier(&global.name), &global.placement);
        let linkage = match (global.linkage, &global.definition) {
            (Linkage::Weak, _) if !global.is_defined() => Some("extern_weak"),
            (_, Definition::Variable(None)) => Some("external"),
            (Linkage::External, _) | (_, Definition::Function(_, None)) => None,
            (linkage, _) => name(LINKAGES, linkage),
        };
        let visibility = placement.visibility.filter(|_| !global.linkage.is_local());
        let before = words([linkage, placement.dso_local.then_some("dso_local"), visibility]);
        let model = placement.thread_local.map(|model| match model {
            "generaldynamic" => "thread_local".to_owned(),
            _ => format!("thread_local({model})"),
        });
        let storage = words([model.as_deref(), placement.unnamed_address]);
        let comdat = placement.comdat.as_ref().filter(|_| global.is_defined());
        let after = [
            placement.section.as_ref().map(|it| format!(" section {}", quoted(it.as_bytes()))),
            comdat.map(|it| format!(" comdat(${})", identifier(&it.0))),
            global
                .variable()
                .map(|it| it.align)
                .or(placement.align)
                .map(|it| format!(" align {it}")),
        ];
        let after = after.into_iter().flatten();
        match &global.definition {
            Definition::Function(signature, body) => {
                let attributes = function_attributes(&signature.attributes);
                let after = storage + &attributes + &after.collect::<String>();
                if let Some(body) = body {
                    return FunctionPrinter::new(self, body, Naming::Source)
                        .definition(&global.name, [&before, &after]);
                }
                let params = signature.params.iter().map(|param| self.parameter(param));
                let params = join(params.chain(signature.variadic.map(|_| "...".to_owned())));
                format!("declare{before}{} @{own}({params}){after}", self.results(signature))
            }
            Definition::Variable(variable) => {
                let filled =
                    words([placement.externally_initialized.then_some("externally_initialized")]);
                let kind = if variable.as_ref().is_some_and(|it| it.constant) {
                    "constant"
                } else {
                    "global"
                };
                let contents =
                    variable.as_ref().map_or("[0 x i8]".to_owned(), |it| self.contents(it));
                let (space, after) =
                    (address_space(global.space), after.map(|it| format!(",{it}")));
                format!(
                    "@{own} ={before}{storage}{space}{filled} {kind} {contents}{}",
                    after.collect::<String>()
                )
            }
            Definition::Alias(target, offset) => {
                let (ty, address) = self.address(*target, *offset);
                let ty = if *offset == 0 { format!("{ty} ") } else { String::new() };
                format!("@{own} ={before}{storage} alias i8, {ty}{address}")
            }
        }
    }

    /// A packed struct of strings, pointers and zeros.
    fn contents(&self, variable: &Variable) -> String {
        let text = |bytes: &[u8]| {
            let piece = (format!("[{} x i8]", bytes.len()), format!("c{}", quoted(bytes)));
            (!bytes.is_empty()).then_some(piece)
        };
        let (mut pieces, mut done) = (Vec::new(), 0);
        for field in &variable.pointers {
            let (ty, address) = self.address(field.target, field.addend);
            pieces.extend(text(&variable.bytes[done..field.offset as usize]));
            pieces.push((ty.to_string(), address));
            done = field.offset as usize + self.module.pointer_bits as usize / 8;
        }
        pieces.extend(text(&variable.bytes[done..]));
        let zeros = variable.size - variable.bytes.len() as u64;
        if zeros > 0 || pieces.is_empty() {
            pieces.push((format!("[{zeros} x i8]"), "zeroinitializer".to_owned()));
        }
        if let [(ty, value)] = &pieces[..] {
            return format!("{ty} {value}");
        }
        let types = join(pieces.iter().map(|piece| piece.0.clone()));
        let values = join(pieces.iter().map(|(ty, value)| format!("{ty} {value}")));
        format!("{} {}", braces(types, true), braces(values, true))
    }

    /// The variables in which LLVM lists constructors, destructors and what is to be kept.
    fn lists(&self) -> String {
        const ENTRY: &str = "{ i32, ptr, ptr }";
        let list = |name: &str, ty: &str, entries: Vec<String>, section: &str| match entries.len() {
            0 => String::new(),
            count => format!(
                "@{name} = appending global [{count} x {ty}] [{}]{section}\n",
                entries.join(", ")
            ),
        };
        let run = |name, functions: &[(u32, Symbol)]| {
            let entry = |&(priority, it): &(u32, _)| {
                format!("{ENTRY} {{ i32 {priority}, ptr {}, ptr null }}", self.address(it, 0).1)
            };
            list(name, ENTRY, functions.iter().map(entry).collect(), "")
        };
        let used = |name| {
            let members = self.module.globals.iter().filter(|it| it.1.placement.used == Some(name));
            let entries =
                members.map(|(symbol, global)| match (global.space, self.address(symbol, 0)) {
                    (0, (_, address)) => format!("ptr {address}"),
                    (_, (ty, address)) => format!("ptr addrspacecast ({ty} {address} to ptr)"),
                });
            list(name, "ptr", entries.collect(), r#", section "llvm.metadata""#)
        };
        let (constructors, destructors) = (&self.module.constructors, &self.module.destructors);
        [
            run("llvm.global_ctors", constructors),
            run("llvm.global_dtors", destructors),
            used("llvm.used"),
            used("llvm.compiler.used"),
        ]
        .concat()
    }

    fn metadata(&mut self) -> String {
        let (module, mut text) = (self.module, String::new());
        let is_unmarked = |global: &Global| {
            global.kernel
                && !matches!(&global.definition, Definition::Function(it, _) if it.convention == PTX_KERNEL)
        };
        let kernels = module.globals.values().filter(|it| is_unmarked(it));
        let kernels =
            join(kernels.map(|it| {
                self.node(format!(r#"ptr @{}, !"kernel", i32 1"#, identifier(&it.name)))
            }));
        if !kernels.is_empty() {
            text += &format!("!nvvm.annotations = !{{{kernels}}}\n");
        }
        for (number, ty) in module.alias_types.types.iter().enumerate() {
            let fields: String = ty
                .fields
                .iter()
                .map(|(field, offset)| format!(", !{field}, i64 {offset}"))
                .collect();
            text += &format!("!{number} = !{{!{}{fields}}}\n", quoted(&ty.name));
        }
        for (number, operands) in BTreeMap::from_iter(self.metadata.iter().map(|it| (it.1, it.0))) {
            // An access group lists nothing, and a loop lists itself first.
            text += &match operands.chars().next() {
                None => format!("!{number} = distinct !{{}}\n"),
                Some(',') => format!("!{number} = distinct !{{!{number}{operands}}}\n"),
                Some(_) => format!("!{number} = !{{{operands}}}\n"),
            };
        }
        if text.is_empty() { text } else { format!("\n{text}") }
    }
}
