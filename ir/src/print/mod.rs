//! Prints IR as the text of LLVM 19, which LLVM and [`parse`](crate::parse) read back.
//!
//! What parsing resolved stays resolved: variables are bytes and addresses are byte arithmetic.
//! Operations that only the code generator makes have no LLVM spelling, and print by their own names.

mod dump;
mod function;
mod instruction;

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

pub use self::dump::Dump;
use self::function::{FunctionPrinter, Naming};
pub(crate) use self::instruction::mnemonic;
use crate::{
    Aggregate, AggregateLayout, Constant, Definition, Extension, Function, Global, Linkage, Module,
    Parameter, Scalar, Signature, Symbol, Type, Value, Variable, float,
};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "target datalayout = {}", quoted(self.data_layout.as_bytes()))?;
        if let Some(triple) = &self.triple {
            writeln!(f, "target triple = {}", quoted(triple.as_bytes()))?;
        }
        for line in self.assembly.lines() {
            writeln!(f, "module asm {}", quoted(line.as_bytes()))?;
        }
        let mut printer = Printer::new(self);
        let (mut variables, mut functions) = (String::new(), String::new());
        for global in self.globals.values().filter(|it| it.inline_assembly().is_none()) {
            let is_function = matches!(global.definition, Definition::Function(..));
            let text = printer.global(global);
            if is_function {
                writeln!(functions, "\n{text}")?
            } else {
                writeln!(variables, "{text}")?
            }
        }
        if !self.constructors.is_empty() {
            writeln!(variables, "{}", printer.constructors())?;
        }
        write!(f, "\n{}{variables}{functions}", printer.definitions)?;
        printer.intrinsics.iter().try_for_each(|declaration| writeln!(f, "\n{declaration}"))
    }
}

impl Module {
    /// A dump of `function` at any stage of compilation. Values and blocks go by their indices.
    pub fn display_function(&self, name: &str, function: &Function) -> String {
        let mut printer = Printer::new(self);
        let text =
            FunctionPrinter::new(&mut printer, function, Naming::Indices).definition("", name);
        format!("{}{text}\n", printer.definitions)
    }
}

/// One instruction of a dump.
pub(crate) fn describe(module: &Module, function: &Function, value: Value) -> String {
    let mut printer = Printer::new(module);
    FunctionPrinter::new(&mut printer, function, Naming::Indices).generic(value)
}

/// Collects the types and intrinsics that the printed text needs.
struct Printer<'a> {
    module: &'a Module,
    type_numbers: FxHashMap<Aggregate, usize>,
    definitions: String,
    intrinsics: BTreeSet<String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let (type_numbers, definitions, intrinsics) = Default::default();
        Printer { module, type_numbers, definitions, intrinsics }
    }

    fn ty(&mut self, ty: Type) -> String {
        let Type::Aggregate(aggregate) = ty else { return ty.to_string() };
        if let Some(number) = self.type_numbers.get(&aggregate) {
            return format!("%struct.{number}");
        }
        match &self.module.aggregates[aggregate] {
            AggregateLayout::Array { element, length, .. } => {
                format!("[{length} x {}]", self.ty(*element))
            }
            AggregateLayout::Struct { fields, packed, .. } => {
                let body = braces(join(fields.iter().map(|field| self.ty(field.0))), *packed);
                let number = self.type_numbers.len();
                self.type_numbers.insert(aggregate, number);
                self.definitions += &format!("%struct.{number} = type {body}\n");
                format!("%struct.{number}")
            }
        }
    }

    fn typed_constant(&mut self, ty: Type, constant: &Constant) -> String {
        format!("{} {}", self.ty(ty), self.constant(ty, constant))
    }

    fn constant(&mut self, ty: Type, constant: &Constant) -> String {
        match (ty, constant) {
            (_, Constant::Undef) => "undef".to_owned(),
            (Type::Scalar(scalar), _) => self.scalar(scalar, constant),
            (Type::Vector(..), Constant::Elements(lanes)) => {
                format!("<{}>", join(lanes.iter().map(|x| self.typed_constant(ty.element(), x))))
            }
            (Type::Vector(..), lane) if *lane != Constant::Bits(0) => {
                format!("splat ({})", self.typed_constant(ty.element(), lane))
            }
            (Type::Aggregate(aggregate), Constant::Elements(members)) => {
                let layout = &self.module.aggregates[aggregate];
                let types = (0..).map_while(|index| layout.member(index));
                let text = join(types.zip(members).map(|((ty, _), x)| self.typed_constant(ty, x)));
                match layout {
                    AggregateLayout::Array { .. } => format!("[{text}]"),
                    AggregateLayout::Struct { packed, .. } => braces(text, *packed),
                }
            }
            _ => "zeroinitializer".to_owned(),
        }
    }

    fn scalar(&self, scalar: Scalar, constant: &Constant) -> String {
        let integer = Type::int(self.module.pointer_bits);
        let bits = constant.word(0);
        match (scalar, constant) {
            (_, &Constant::Address(symbol, offset)) => {
                let (own, address) = self.address(symbol, offset);
                match scalar {
                    _ if scalar == own => address,
                    Scalar::Pointer(_) => {
                        format!(
                            "inttoptr ({integer} ptrtoint ({own} {address} to {integer}) to {scalar})"
                        )
                    }
                    _ => format!("ptrtoint ({own} {address} to {scalar})"),
                }
            }
            (_, Constant::Wide(words)) => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                BigUint::from_bytes_le(&bytes).to_string()
            }
            (Scalar::Int(1), _) => (bits != 0).to_string(),
            (Scalar::Int(width @ ..=64), _) => {
                ((bits << (64 - width)) as i64 >> (64 - width)).to_string()
            }
            (Scalar::Int(_), _) => bits.to_string(),
            (Scalar::Pointer(_), _) if bits == 0 => "null".to_owned(),
            (Scalar::Pointer(_), _) => format!("inttoptr ({integer} {bits} to {scalar})"),
            _ => float::spell(bits, scalar),
        }
    }

    fn address(&self, symbol: Symbol, offset: i64) -> (Scalar, String) {
        let global = &self.module.globals[symbol];
        let (ty, name) = (Scalar::Pointer(global.space), identifier(&global.name));
        match offset {
            _ if global.inline_assembly().is_some() => (ty, global.name.clone()),
            0 => (ty, format!("@{name}")),
            _ => (ty, format!("getelementptr (i8, {ty} @{name}, i64 {offset})")),
        }
    }

    fn parameter(&mut self, parameter: &Parameter) -> String {
        let mut text = self.ty(parameter.ty) + extension(parameter);
        if let Some((size, align)) = parameter.by_value {
            text += &format!(" byval([{size} x i8]) align {align}");
        }
        if parameter.struct_return {
            text += " sret(i8)";
        }
        text
    }

    /// The result type, with a space before it.
    fn results(&mut self, signature: &Signature) -> String {
        match &signature.results[..] {
            [] => " void".to_owned(),
            [result] => format!("{} {}", extension(result), self.ty(result.ty)),
            several => format!(" ({})", join(several.iter().map(|result| self.ty(result.ty)))),
        }
    }

    fn global(&mut self, global: &Global) -> String {
        let name = identifier(&global.name);
        let linkage = match (global.linkage, global.is_defined()) {
            (Linkage::Weak, false) => " extern_weak",
            (Linkage::External, _) | (_, false) => "",
            (Linkage::Internal, _) => " internal",
            (Linkage::Weak, _) => " weak",
            (Linkage::Discardable, _) => " linkonce_odr",
        };
        let prefix = format!("{linkage}{}", if global.kernel { " ptx_kernel" } else { "" });
        let space = address_space(global.space);
        match &global.definition {
            Definition::Function(_, Some(body)) => {
                FunctionPrinter::new(self, body, Naming::Source).definition(&prefix, &global.name)
            }
            Definition::Function(signature, None) => {
                let params = signature.params.iter().map(|param| self.parameter(param));
                let params = join(params.chain(signature.variadic.map(|_| "...".to_owned())));
                format!("declare{prefix}{} @{name}({params})", self.results(signature))
            }
            Definition::Variable(Some(variable)) => {
                let kind = if variable.constant { "constant" } else { "global" };
                let contents = self.contents(variable);
                format!("@{name} ={linkage}{space} {kind} {contents}, align {}", variable.align)
            }
            Definition::Variable(None) => {
                let linkage = if linkage.is_empty() { " external" } else { linkage };
                format!("@{name} ={linkage}{space} global [0 x i8]")
            }
            Definition::Alias(target, offset) => {
                let (ty, address) = self.address(*target, *offset);
                let ty = if *offset == 0 { format!("{ty} ") } else { String::new() };
                format!("@{name} ={linkage} alias i8, {ty}{address}")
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

    fn constructors(&self) -> String {
        let (entry, all) = ("{ i32, ptr, ptr }", &self.module.constructors);
        let entries = join(all.iter().map(|&(priority, function)| {
            format!("{entry} {{ i32 {priority}, ptr {}, ptr null }}", self.address(function, 0).1)
        }));
        format!("@llvm.global_ctors = appending global [{} x {entry}] [{entries}]", all.len())
    }
}

fn extension(parameter: &Parameter) -> &'static str {
    match parameter.extension {
        Extension::Any => "",
        Extension::Zero => " zeroext",
        Extension::Sign => " signext",
    }
}

fn address_space(space: u32) -> String {
    if space == 0 { String::new() } else { format!(" addrspace({space})") }
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn braces(inside: String, packed: bool) -> String {
    if packed { format!("<{{ {inside} }}>") } else { format!("{{ {inside} }}") }
}

pub(crate) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' | ..b' ' | 0x7f.. => text += &format!("\\{byte:02X}"),
            _ => text.push(byte.into()),
        }
    }
    text + "\""
}

fn identifier(name: &str) -> String {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    if plain && name.starts_with(|first: char| !first.is_ascii_digit()) {
        name.to_owned()
    } else {
        quoted(name.as_bytes())
    }
}
