//! The syntax tree of a PTX module.

/// A place in PTX text, counted from 1. A tree that was not parsed has line 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in characters.
    pub column: u32,
}

/// Defines an enum whose variants are spelled as PTX keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`.", $text, "`")] $variant,)*
        }

        impl $name {
            /// The keyword, without its dot.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// Looks up a keyword written without its dot.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

keywords! {
    /// A fundamental type.
    Type {
        Pred "pred",
        B8 "b8", B16 "b16", B32 "b32", B64 "b64",
        U8 "u8", U16 "u16", U32 "u32", U64 "u64",
        S8 "s8", S16 "s16", S32 "s32", S64 "s64",
        F32 "f32", F64 "f64",
    }
}

keywords! {
    /// A state space that holds variables.
    Space {
        Global "global", Shared "shared", Const "const", Local "local", Param "param",
    }
}

keywords! {
    /// How a name is seen by other modules. A name with no linkage is private.
    Linkage {
        Visible "visible", Extern "extern", Weak "weak", Common "common",
    }
}

impl Type {
    /// The size in bytes; a predicate counts as one.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Pred | Self::B8 | Self::U8 | Self::S8 => 1,
            Self::B16 | Self::U16 | Self::S16 => 2,
            Self::B32 | Self::U32 | Self::S32 | Self::F32 => 4,
            Self::B64 | Self::U64 | Self::S64 | Self::F64 => 8,
        }
    }

    /// Whether this is a signed integer type.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// One PTX file. Addresses are always 64 bits wide.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Module {
    /// The major and minor version of the PTX language.
    pub version: (u32, u32),
    /// The architecture, such as `sm_60`.
    pub target: String,
    /// Declarations and definitions. PTX wants each name declared before its first use.
    pub items: Vec<Item>,
}

impl Module {
    /// An empty module.
    pub fn new(version: (u32, u32), target: impl Into<String>) -> Self {
        Self { version, target: target.into(), items: Vec::new() }
    }

    /// Every declaration and definition of a function.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            Item::Variable(_) => None,
        })
    }

    /// Every declaration and definition of a variable at module scope.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.items.iter().filter_map(|item| match item {
            Item::Variable(variable) => Some(variable),
            Item::Function(_) => None,
        })
    }
}

/// Something at module scope.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item {
    /// A variable.
    Variable(Variable),
    /// A kernel or a device function.
    Function(Function),
}

/// How many elements a variable has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// One, and no brackets.
    Scalar,
    /// `[N]`.
    Array(u64),
    /// `[]`: the initialiser, another module or the launch decides.
    Open,
}

/// A variable or a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its linkage.
    pub linkage: Option<Linkage>,
    /// Where it lives.
    pub space: Space,
    /// Whether host code can reach it too: `.attribute(.managed)`.
    pub managed: bool,
    /// Its alignment in bytes, a power of two.
    pub alignment: u32,
    /// The type of one element.
    pub element: Type,
    /// The number of elements.
    pub extent: Extent,
    /// The first elements; the others are zero.
    pub initializer: Vec<Initial>,
    /// Where it is declared.
    pub position: Position,
}

impl Variable {
    /// A private, naturally aligned variable with no initialiser.
    pub fn new(name: impl Into<String>, space: Space, element: Type, extent: Extent) -> Self {
        Self {
            name: name.into(),
            linkage: None,
            space,
            managed: false,
            alignment: element.bytes(),
            element,
            extent,
            initializer: Vec::new(),
            position: Position::default(),
        }
    }

    /// The size in bytes, saturating.
    pub fn bytes(&self) -> u64 {
        let elements = match self.extent {
            Extent::Scalar => 1,
            Extent::Array(length) => length,
            Extent::Open => self.initializer.len() as u64,
        };
        elements.saturating_mul(self.element.bytes().into())
    }
}

/// One element of an initialiser.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Initial {
    /// The element's bits, zero-extended.
    Bits(u64),
    /// The address of a variable or function.
    Address {
        /// Its name.
        symbol: String,
        /// Whether the address is generic, or else one in the variable's own space.
        generic: bool,
        /// Added to the address.
        offset: i64,
        /// Keeps this byte of the address only, for pointers that are not aligned.
        byte: Option<u8>,
    },
}

/// What a function takes and returns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    /// The results, in the parameter space.
    pub results: Vec<Variable>,
    /// The parameters, in the parameter space.
    pub parameters: Vec<Variable>,
}

/// A kernel or a device function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Its linkage.
    pub linkage: Option<Linkage>,
    /// `.entry`, or else `.func`.
    pub is_kernel: bool,
    /// Its parameters and results.
    pub signature: Signature,
    /// Directives such as `.maxntid 64, 1, 1`: the name without its dot, and the numbers.
    pub directives: Vec<(String, Vec<u64>)>,
    /// The statements between the outer braces; `None` for a declaration.
    pub body: Option<Vec<Statement>>,
    /// Where it is declared.
    pub position: Position,
}

impl Function {
    /// The declaration of a private device function.
    pub fn new(name: impl Into<String>, signature: Signature) -> Self {
        Self {
            name: name.into(),
            linkage: None,
            is_kernel: false,
            signature,
            directives: Vec::new(),
            body: None,
            position: Position::default(),
        }
    }
}

/// One step of a function body. Scopes are flat markers, so nothing recurses on their depth.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Statement {
    /// `{`
    Open,
    /// `}`
    Close,
    /// `.reg .b32 %r<count>;`
    Registers {
        /// Their type.
        ty: Type,
        /// The name, or with a count the prefix of the names.
        name: String,
        /// Declares `name0` up to but excluding `name<count>`.
        count: Option<u64>,
    },
    /// A variable of this scope.
    Variable(Variable),
    /// `name:`
    Label(String),
    /// `name: .callprototype ...;`, the signature of an indirect call.
    Prototype(String, Signature),
    /// `name: .branchtargets ...;`, the table of a `brx.idx`.
    BranchTargets(String, Vec<String>),
    /// An instruction.
    Instruction(Instruction),
}

/// `@%p` or `@!%p` before an instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    /// The predicate register.
    pub predicate: String,
    /// Whether the instruction runs when the predicate is false.
    pub negated: bool,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instruction {
    /// The condition under which it runs.
    pub guard: Option<Guard>,
    /// The opcode with its modifiers and types, such as `ld.global.f32`.
    pub mnemonic: String,
    /// The operands, destination first.
    pub operands: Vec<Operand>,
    /// Where it starts.
    pub position: Position,
}

impl Instruction {
    /// An instruction with no guard.
    pub fn new(mnemonic: impl Into<String>, operands: Vec<Operand>) -> Self {
        Self { guard: None, mnemonic: mnemonic.into(), operands, position: Position::default() }
    }
}

/// An operand. Those inside a vector or a list hold no further operands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operand {
    /// A register, special register, variable, function or label, or the sink `_`.
    Name(String),
    /// `!%p`
    Not(String),
    /// `%p|%q`
    Pair(String, String),
    /// `variable+4`
    Offset(String, i64),
    /// An integer.
    Integer(i64),
    /// The bits of a float: `0f3F800000`.
    F32(u32),
    /// The bits of a double: `0d3FF0000000000000` or `1.0`.
    F64(u64),
    /// `[base+offset]`, where the base is a register or a variable.
    Address(String, i64),
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `(a, b)`, the arguments or results of a call.
    List(Vec<Operand>),
}

impl Operand {
    /// The bits of a constant that is used as a `ty`, zero-extended. `None` if this is no
    /// constant, or one that PTX does not convert to that type.
    pub fn bits_as(&self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Integer(value), Type::Pred) => Some(u64::from(*value != 0)),
            (Self::Integer(value), _) if !ty.is_float() => {
                Some(*value as u64 & u64::MAX >> (64 - 8 * ty.bytes()))
            }
            (Self::F32(bits), Type::F32 | Type::B32) => Some((*bits).into()),
            (Self::F64(bits), Type::F64 | Type::B64) => Some(*bits),
            (Self::F32(bits), Type::F64) => Some(f64::from(f32::from_bits(*bits)).to_bits()),
            (Self::F64(bits), Type::F32) => Some((f64::from_bits(*bits) as f32).to_bits().into()),
            _ => None,
        }
    }
}
