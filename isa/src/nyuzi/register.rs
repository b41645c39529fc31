//! The two register files.

use std::fmt;

/// The most lanes that a vector register may have.
pub const MAX_LANES: usize = 32;

/// The names of scalar registers 28 to 31.
const SPECIAL_NAMES: [&str; 4] = ["gp", "fp", "sp", "ra"];

macro_rules! register_file {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u8);

        impl $name {
            /// The register with this number.
            ///
            /// # Panics
            /// If `number` is 32 or more.
            pub const fn new(number: u8) -> Self {
                assert!(number < 32, "Nyuzi has 32 registers of each kind");
                Self(number)
            }

            /// The register's number, below 32.
            pub const fn number(self) -> u8 {
                self.0
            }
        }

        impl From<$name> for Register {
            fn from(register: $name) -> Self {
                Self::$name(register)
            }
        }
    };
}

register_file! {
    /// A 32-bit register, which holds an integer, a float or a lane mask.
    Scalar
}
register_file! {
    /// A register with a word for each lane.
    Vector
}

impl Scalar {
    /// The global pointer.
    pub const GP: Self = Self(28);
    /// The frame pointer.
    pub const FP: Self = Self(29);
    /// The stack pointer.
    pub const SP: Self = Self(30);
    /// The return address, which calls write.
    pub const RA: Self = Self(31);
}

/// A register of either file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    /// A scalar register.
    Scalar(Scalar),
    /// A vector register.
    Vector(Vector),
}

impl Register {
    /// The register's number within its file, below 32.
    pub const fn number(self) -> u8 {
        match self {
            Self::Scalar(register) => register.0,
            Self::Vector(register) => register.0,
        }
    }

    /// Whether this is a vector register.
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    /// The register called `name` in assembly. `s28` to `s31` stand for `gp`, `fp`, `sp` and `ra`.
    pub fn from_name(name: &str) -> Option<Self> {
        if let Some(index) = SPECIAL_NAMES.iter().position(|&special| special == name) {
            return Some(Scalar(Scalar::GP.0 + index as u8).into());
        }
        let (file, digits) = name.split_at_checked(1)?;
        let canonical = digits == "0" || !digits.starts_with(['0', '+']);
        let number = digits.parse().ok().filter(|&number| canonical && number < 32)?;
        match file {
            "s" => Some(Scalar(number).into()),
            "v" => Some(Vector(number).into()),
            _ => None,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.checked_sub(Self::GP.0) {
            Some(special) => out.write_str(SPECIAL_NAMES[usize::from(special)]),
            None => write!(out, "s{}", self.0),
        }
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.0)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(register) => register.fmt(out),
            Self::Vector(register) => register.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_back() {
        for number in 0..32 {
            for register in [Register::from(Scalar::new(number)), Vector::new(number).into()] {
                assert_eq!(Register::from_name(&register.to_string()), Some(register));
            }
        }
    }

    #[test]
    fn near_misses_are_not_registers() {
        for name in ["", "s", "s32", "s01", "s+1", "S1", "x1", "é1", "v-1"] {
            assert_eq!(Register::from_name(name), None, "{name}");
        }
    }
}
