//! Prints IR as the text of LLVM 19, which LLVM and [`parse`](crate::parse) read back.
//!
//! What parsing resolved stays resolved: variables are bytes and addresses are byte arithmetic.
//! Operations that only the code generator makes have no LLVM spelling, and print by their own names.

mod dump;
mod function;
mod global;
mod instruction;
mod signature;

use crate::text::quoted;
use std::collections::BTreeMap;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

pub use self::dump::Dump;
use self::function::{FunctionPrinter, Naming};
pub(crate) use self::instruction::mnemonic;
use crate::{
    Aggregate, AggregateLayout, Constant, Function, Module, Scalar, Symbol, Type, Value, float,
};

impl Module {
    /// A dump of `function` at any stage of compilation. Values and blocks go by their indices.
    pub fn display_function(&self, name: &str, function: &Function) -> String {
        let mut printer = Printer::new(self);
        let text = FunctionPrinter::new(&mut printer, function, Naming::Indices)
            .definition(name, ["", ""]);
        format!("{}{text}\n", printer.definitions)
    }
}

/// One instruction of a dump.
pub(crate) fn describe(module: &Module, function: &Function, value: Value) -> String {
    let mut printer = Printer::new(module);
    FunctionPrinter::new(&mut printer, function, Naming::Indices).generic(value)
}

/// Spells types and constants, one at a time.
pub(crate) struct Words<'a>(Printer<'a>);

impl<'a> Words<'a> {
    pub fn new(module: &'a Module) -> Self {
        Words(Printer::new(module))
    }

    pub fn ty(&mut self, ty: Type) -> String {
        self.0.ty(ty)
    }

    pub fn constant(&mut self, ty: Type, constant: &Constant) -> String {
        self.0.typed_constant(ty, constant)
    }
}

/// Collects the types and intrinsics that the printed text needs.
struct Printer<'a> {
    module: &'a Module,
    type_numbers: FxHashMap<Aggregate, usize>,
    definitions: String,
    /// The declaration of each intrinsic, by name.
    intrinsics: BTreeMap<String, String>,
    /// Whether to print hints too, as a whole module does. A dump is easier to read without.
    is_complete: bool,
    /// Each metadata node, with its number.
    metadata: FxHashMap<String, usize>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let (type_numbers, definitions, intrinsics, metadata) = Default::default();
        Printer { module, type_numbers, definitions, intrinsics, is_complete: false, metadata }
    }

    /// The name of the metadata node that lists `operands`. Those of the alias types come first.
    fn node(&mut self, operands: String) -> String {
        let fresh = self.module.alias_types.types.len() + self.metadata.len();
        format!("!{}", self.metadata.entry(operands).or_insert(fresh))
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
                // Intrinsics return such structs, and theirs may have no name.
                if fields.len() <= 3 && fields.iter().all(|field| field.0.lane().is_some()) {
                    return body;
                }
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
            (Scalar::Extended, _) => format!("0xK{:04X}{bits:016X}", constant.word(1)),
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
            _ => float::literal(bits, scalar),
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

fn identifier(name: &str) -> String {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    if plain && name.starts_with(|first: char| !first.is_ascii_digit()) {
        name.to_owned()
    } else {
        quoted(name.as_bytes())
    }
}
