//! What functions, calls and parameters promise and ask for.

#![allow(missing_docs, reason = "a flag is the LLVM attribute of that name")]

use std::sync::Arc;

use bitflags::bitflags;

use crate::{Symbol, Type};

bitflags! {
    /// LLVM's attributes of a parameter or result, by the same names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ParameterFlags: u16 {
        const NOALIAS = 1;
        const NOCAPTURE = 1 << 1;
        const READNONE = 1 << 2;
        const READONLY = 1 << 3;
        const WRITEONLY = 1 << 4;
        const NONNULL = 1 << 5;
        const NOUNDEF = 1 << 6;
        const RETURNED = 1 << 7;
        const INREG = 1 << 8;
        const NEST = 1 << 9;
        const SWIFTSELF = 1 << 10;
        const SWIFTASYNC = 1 << 11;
        const ELEMENTTYPE = 1 << 12;
    }

    /// LLVM's attributes of a function or call, by the same names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FunctionFlags: u32 {
        const NOUNWIND = 1;
        const WILLRETURN = 1 << 1;
        const NORETURN = 1 << 2;
        const RETURNS_TWICE = 1 << 3;
        const CONVERGENT = 1 << 4;
        const COLD = 1 << 5;
        const HOT = 1 << 6;
        const SPECULATABLE = 1 << 7;
        const NOSYNC = 1 << 8;
        const NOFREE = 1 << 9;
        const NORECURSE = 1 << 10;
        const MUSTPROGRESS = 1 << 11;
        const NOINLINE = 1 << 12;
        const ALWAYSINLINE = 1 << 13;
        const INLINEHINT = 1 << 14;
        const NODUPLICATE = 1 << 15;
        const NOBUILTIN = 1 << 16;
        const OPTNONE = 1 << 17;
        const OPTSIZE = 1 << 18;
        const MINSIZE = 1 << 19;
        const STRICTFP = 1 << 20;
        const NULL_POINTER_IS_VALID = 1 << 21;
        const UWTABLE = 1 << 22;
        const NOREDZONE = 1 << 23;
        const SSP = 1 << 24;
        const SSPSTRONG = 1 << 25;
        const SSPREQ = 1 << 26;
        const NAKED = 1 << 27;
    }

    /// What a call may do to memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct MemoryEffects: u8 {
        /// It reads through its pointer arguments.
        const READS_ARGUMENTS = 1;
        /// It writes through them.
        const WRITES_ARGUMENTS = 1 << 1;
        /// It reads memory that the module cannot reach, such as `malloc`'s lists.
        const READS_INACCESSIBLE = 1 << 2;
        /// It writes that.
        const WRITES_INACCESSIBLE = 1 << 3;
        /// It reads anything else.
        const READS_OTHER = 1 << 4;
        /// It writes anything else.
        const WRITES_OTHER = 1 << 5;
        /// All three ways to read.
        const READS = 0b01_0101;
        /// All three ways to write.
        const WRITES = 0b10_1010;
    }
}

impl Default for MemoryEffects {
    fn default() -> MemoryEffects {
        MemoryEffects::all()
    }
}

/// The attributes of a function or call. The default promises nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// Those that are one word.
    pub flags: FunctionFlags,
    /// What it may do to memory.
    pub memory: MemoryEffects,
    /// Those that are strings, as they were written, each after a space.
    pub(crate) strings: Option<Arc<str>>,
}

impl Attributes {
    /// Those of a function whose result depends on its arguments alone, and that takes any.
    pub fn pure() -> Attributes {
        let flags =
            FunctionFlags::NOUNWIND | FunctionFlags::WILLRETURN | FunctionFlags::SPECULATABLE;
        Attributes { flags, memory: MemoryEffects::empty(), strings: None }
    }

    /// The value of the string attribute `name`, which may be empty.
    pub fn string(&self, name: &str) -> Option<&str> {
        let rest = self.strings.as_ref()?.split_once(&format!(" \"{name}\""))?.1;
        Some(rest.strip_prefix("=\"").and_then(|it| it.split('"').next()).unwrap_or_default())
    }

    /// The most threads that a block of this kernel may have, if it says.
    pub fn most_threads(&self) -> Option<u32> {
        let mut sizes = self.string("nvvm.maxntid")?.split(',');
        sizes.try_fold(1u32, |product, size| product.checked_mul(size.parse().ok()?))
    }

    /// Adds a string attribute.
    pub fn add_string(&mut self, name: &str, value: &str) {
        self.strings = Some(
            format!("{} \"{name}\"=\"{value}\"", self.strings.as_deref().unwrap_or_default())
                .into(),
        );
    }

    /// Whether the function asks for a frame pointer.
    pub fn keeps_frame_pointer(&self) -> bool {
        let asks = [r#" "frame-pointer"="all""#, r#" "no-frame-pointer-elim"="true""#];
        self.strings.as_ref().is_some_and(|all| asks.iter().any(|it| all.contains(it)))
    }

    /// Adds what holds for every call of a function with the attributes `callee`.
    pub(crate) fn inherit(&mut self, callee: &Attributes) {
        let until_speculatable = (FunctionFlags::SPECULATABLE.bits() << 1) - 1;
        self.flags |= callee.flags & FunctionFlags::from_bits_retain(until_speculatable);
        self.memory &= callee.memory;
    }
}

/// What fills the bits above a narrow integer in a wider register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    /// Anything.
    Any,
    /// Zeros.
    Zero,
    /// Copies of the sign.
    Sign,
}

/// A parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    /// Its type.
    pub ty: Type,
    /// `zeroext` or `signext`.
    pub extension: Extension,
    /// For `byval`, the size and alignment of the object of which the callee gets a copy.
    pub by_value: Option<(u32, u32)>,
    /// `sret`.
    pub struct_return: bool,
    /// Whether it is a later piece of the integer that the parameter before it began.
    /// Only the code generator sets it.
    pub continues: bool,
    /// Its other attributes.
    pub flags: ParameterFlags,
    /// What a pointer is a multiple of; 0 if it does not say.
    pub align: u32,
    /// How many bytes can be read there.
    pub dereferenceable: u32,
}

impl Parameter {
    /// A parameter with no attributes.
    pub fn new(ty: Type) -> Parameter {
        let (extension, flags) = (Extension::Any, ParameterFlags::empty());
        let (struct_return, continues) = (false, false);
        Parameter {
            ty,
            extension,
            by_value: None,
            struct_return,
            continues,
            flags,
            align: 0,
            dereferenceable: 0,
        }
    }

    /// The same without its promises: only what decides how it travels.
    pub fn passing(self) -> Parameter {
        use ParameterFlags as Flags;
        let flags =
            self.flags & (Flags::INREG | Flags::NEST | Flags::SWIFTSELF | Flags::SWIFTASYNC);
        Parameter { flags, align: 0, dereferenceable: 0, ..self }
    }
}

/// The interface of a function or of a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters; for a call, its variadic arguments too.
    pub params: Vec<Parameter>,
    /// At most one, until the code generator splits it.
    pub results: Vec<Parameter>,
    /// If it is variadic, how many of `params` are named.
    pub variadic: Option<u32>,
    /// Its calling convention, by LLVM's number. C's is 0.
    pub convention: u16,
    /// Its attributes. A direct call also has those of its callee that hold for every call.
    pub attributes: Attributes,
    /// For a lowered `invoke`, what it catches. Its result is then a struct that ends with the
    /// exception, which is null if the callee has returned, and the selector.
    pub landing: Option<Arc<Landing>>,
}

/// What a call catches, in the terms of the Itanium C++ ABI's tables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Landing {
    /// The variable that holds the address of the function's personality.
    pub personality: Symbol,
    /// Likewise for each type that the function names, from 1 on. `None` stands for any.
    pub types: Arc<[Option<Symbol>]>,
    /// The function's filters: lists of types, each ended by 0, in LEB128.
    pub filters: Arc<[u8]>,
    /// What to try, in order: a type, a filter at the complement of this offset, or 0 for a cleanup.
    pub actions: Vec<i32>,
}

impl Signature {
    /// A signature with no attributes; `result` may be `Void`.
    pub fn new(params: impl IntoIterator<Item = Type>, result: Type) -> Signature {
        let results = (result != Type::Void).then(|| Parameter::new(result)).into_iter().collect();
        let params = params.into_iter().map(Parameter::new).collect();
        Signature { params, results, ..Signature::default() }
    }

    /// The type of the first result, or `Void`.
    pub fn result(&self) -> Type {
        self.results.first().map_or(Type::Void, |result| result.ty)
    }

    /// LLVM's name for its calling convention.
    pub fn convention_name(&self) -> String {
        let known = crate::keywords::name(crate::keywords::CONVENTIONS, self.convention);
        known.map_or_else(|| format!("cc {}", self.convention), str::to_owned)
    }

    /// Whether its convention promises tail calls between functions with different parameters.
    pub fn guarantees_tail_calls(&self) -> bool {
        self.convention != 0 && matches!(&*self.convention_name(), "tailcc" | "swifttailcc")
    }

    /// Whether it has any of these attributes.
    #[inline]
    pub fn has(&self, flags: FunctionFlags) -> bool {
        self.attributes.flags.intersects(flags)
    }

    /// Whether a call with this signature can take the place of the parameters and results of `own`.
    pub fn matches(&self, own: &Signature) -> bool {
        let same = |own: &[Parameter], given: &[Parameter]| {
            let kind = |it: &Parameter| (it.ty, it.by_value.is_some());
            own.iter().map(kind).eq(given.iter().map(kind))
        };
        own.variadic.is_none()
            && same(&own.params, &self.params)
            && same(&own.results, &self.results)
    }

    /// Whether a call does nothing but read memory and return.
    #[inline]
    pub(crate) fn only_reads(&self) -> bool {
        !self.attributes.memory.intersects(MemoryEffects::WRITES)
            && self.attributes.flags.contains(FunctionFlags::NOUNWIND | FunctionFlags::WILLRETURN)
            && !self.has(FunctionFlags::CONVERGENT | FunctionFlags::RETURNS_TWICE)
    }

    /// Whether its result also depends on its arguments alone.
    #[inline]
    pub(crate) fn is_pure(&self) -> bool {
        self.attributes.memory.is_empty()
            && self.only_reads()
            && self.params.iter().all(|it| it.by_value.is_none())
    }
}
