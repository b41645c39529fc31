//! Prints the syntax tree as PTX text.

use std::fmt::{self, Display, Formatter};

use super::{
    Extent, Function, Initial, Instruction, Item, Linkage, Module, Operand, Position, Signature,
    Space, Statement, Type, Variable,
};

/// Initial values on one line.
const VALUES_PER_LINE: usize = 16;

/// Elements with a separator between them.
struct Separated<'a, T>(&'a [T], &'static str);

impl<T: Display> Display for Separated<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (index, element) in self.0.iter().enumerate() {
            write!(f, "{}{element}", if index == 0 { "" } else { self.1 })?;
        }
        Ok(())
    }
}

/// Nothing, or `+4`, or `+-4`: PTX has no subtraction here.
struct Offset(i64);

impl Display for Offset {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0 == 0 { Ok(()) } else { write!(f, "+{}", self.0) }
    }
}

macro_rules! display_as_directive {
    ($($keyword:ty),*) => {$(
        impl Display for $keyword {
            fn fmt(&self, f: &mut Formatter) -> fmt::Result {
                write!(f, ".{}", self.name())
            }
        }
    )*};
}

display_as_directive!(Type, Space, Linkage);

impl Display for Position {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (major, minor) = self.version;
        writeln!(f, ".version {major}.{minor}\n.target {}\n.address_size 64\n", self.target)?;
        self.items.iter().try_for_each(|item| match item {
            Item::Variable(variable) => writeln!(f, "{variable};"),
            Item::Function(function) => writeln!(f, "{function}"),
        })
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(linkage) = self.linkage {
            write!(f, "{linkage} ")?;
        }
        write!(f, "{} ", self.space)?;
        if self.managed {
            f.write_str(".attribute(.managed) ")?;
        }
        if self.alignment != self.element.bytes() {
            write!(f, ".align {} ", self.alignment)?;
        }
        write!(f, "{} {}", self.element, self.name)?;
        match self.extent {
            Extent::Scalar => {}
            Extent::Array(length) => write!(f, "[{length}]")?,
            Extent::Open => f.write_str("[]")?,
        }
        let is_array = self.extent != Extent::Scalar;
        for (index, value) in self.initializer.iter().enumerate() {
            f.write_str(match index {
                0 if is_array => " = {",
                0 => " = ",
                _ if index % VALUES_PER_LINE == 0 => ",\n\t",
                _ => ", ",
            })?;
            write_initial(f, value, self.element)?;
        }
        f.write_str(if is_array && !self.initializer.is_empty() { "}" } else { "" })
    }
}

fn write_initial(f: &mut Formatter, value: &Initial, element: Type) -> fmt::Result {
    match value {
        Initial::Bits(bits) => match element {
            Type::F32 => Operand::F32(*bits as u32).fmt(f),
            Type::F64 => Operand::F64(*bits).fmt(f),
            _ => bits.fmt(f),
        },
        Initial::Address { symbol, generic, offset, byte } => {
            if let Some(byte) = byte {
                write!(f, "0xFF{}(", "00".repeat((*byte).into()))?;
            }
            let (open, close) = if *generic { ("generic(", ")") } else { ("", "") };
            write!(f, "{open}{symbol}{close}{}", Offset(*offset))?;
            f.write_str(if byte.is_some() { ")" } else { "" })
        }
    }
}

fn write_results(f: &mut Formatter, signature: &Signature) -> fmt::Result {
    match &signature.results[..] {
        [] => Ok(()),
        results => write!(f, "({}) ", Separated(results, ", ")),
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.body.is_some() {
            f.write_str("\n")?;
        }
        if let Some(linkage) = self.linkage {
            write!(f, "{linkage} ")?;
        }
        f.write_str(if self.is_kernel { ".entry " } else { ".func " })?;
        write_results(f, &self.signature)?;
        let parameters = &self.signature.parameters[..];
        if self.body.is_some() && parameters.len() > 1 {
            write!(f, "{}(\n\t{})", self.name, Separated(parameters, ",\n\t"))?;
        } else {
            write!(f, "{}({})", self.name, Separated(parameters, ", "))?;
        }
        for (name, numbers) in &self.directives {
            write!(f, "\n.{name} {}", Separated(numbers, ", "))?;
        }
        let Some(body) = &self.body else { return f.write_str(";") };
        f.write_str("\n{\n")?;
        for statement in body {
            let indent = if matches!(statement, Statement::Label(_)) { "" } else { "\t" };
            writeln!(f, "{indent}{statement}")?;
        }
        f.write_str("}")
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Open => f.write_str("{"),
            Self::Close => f.write_str("}"),
            Self::Registers { ty, name, count: None } => write!(f, ".reg {ty} {name};"),
            Self::Registers { ty, name, count: Some(n) } => write!(f, ".reg {ty} {name}<{n}>;"),
            Self::Variable(variable) => write!(f, "{variable};"),
            Self::Label(name) => write!(f, "{name}:"),
            Self::Prototype(name, signature) => {
                write!(f, "{name}: .callprototype ")?;
                write_results(f, signature)?;
                write!(f, "_ ({});", Separated(&signature.parameters, ", "))
            }
            Self::BranchTargets(name, labels) => {
                write!(f, "{name}: .branchtargets {};", Separated(labels, ", "))
            }
            Self::Instruction(instruction) => write!(f, "{instruction};"),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(guard) = &self.guard {
            write!(f, "@{}{} ", if guard.negated { "!" } else { "" }, guard.predicate)?;
        }
        let space = if self.operands.is_empty() { "" } else { " " };
        write!(f, "{}{space}{}", self.mnemonic, Separated(&self.operands, ", "))
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Not(name) => write!(f, "!{name}"),
            Self::Pair(first, second) => write!(f, "{first}|{second}"),
            Self::Offset(name, offset) => write!(f, "{name}{}", Offset(*offset)),
            Self::Integer(value) => write!(f, "{value}"),
            Self::F32(bits) => write!(f, "0f{bits:08X}"),
            Self::F64(bits) => write!(f, "0d{bits:016X}"),
            Self::Address(base, offset) => write!(f, "[{base}{}]", Offset(*offset)),
            Self::Vector(elements) => write!(f, "{{{}}}", Separated(elements, ", ")),
            Self::List(elements) => write!(f, "({})", Separated(elements, ", ")),
        }
    }
}
