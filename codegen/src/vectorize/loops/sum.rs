//! Polynomials in a loop's invariants and trip numbers, with the wrapping arithmetic of addresses.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

use smallvec::SmallVec;
use trilane_ir::{Block, Symbol, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Atom {
    /// The address of a global.
    Symbol(Symbol),
    /// A value from before the loop. If it is narrower than an address, the flag says to extend its sign.
    Fixed(Value, bool),
    /// The number of the last trip. The first is 0.
    Last,
    /// The number of the trip that this loop, or one inside it, is on.
    Trip(Block),
    /// Any other value of the loop.
    Varying(Value, bool),
}

impl Atom {
    pub fn varies(self) -> bool {
        matches!(self, Atom::Trip(_) | Atom::Varying(..))
    }
}

/// Atoms multiplied, in order. With none it is 1.
pub(super) type Product = SmallVec<[Atom; 2]>;

/// Products, each with a coefficient that is not 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Sum(BTreeMap<Product, i64>);

impl FromIterator<(Product, i64)> for Sum {
    fn from_iter<I: IntoIterator<Item = (Product, i64)>>(terms: I) -> Sum {
        let mut all = BTreeMap::<Product, i64>::new();
        for (product, times) in terms {
            all.entry(product).and_modify(|it| *it = it.wrapping_add(times)).or_insert(times);
        }
        all.retain(|_, times| *times != 0);
        Sum(all)
    }
}

impl From<i64> for Sum {
    fn from(number: i64) -> Sum {
        Sum::from_iter([(Product::new(), number)])
    }
}

impl From<Atom> for Sum {
    fn from(atom: Atom) -> Sum {
        Sum::from_iter([(Product::from_slice(&[atom]), 1)])
    }
}

impl From<&Sum> for Sum {
    fn from(sum: &Sum) -> Sum {
        sum.clone()
    }
}

impl<T: Into<Sum>> Add<T> for Sum {
    type Output = Sum;

    fn add(self, other: T) -> Sum {
        self.0.into_iter().chain(other.into().0).collect()
    }
}

impl<T: Into<Sum>> Sub<T> for Sum {
    type Output = Sum;

    fn sub(self, other: T) -> Sum {
        self.0.into_iter().chain(other.into().map(i64::wrapping_neg).0).collect()
    }
}

impl<T: Into<Sum>> Mul<T> for Sum {
    type Output = Sum;

    fn mul(self, other: T) -> Sum {
        let other = other.into();
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        Sum::from_iter(pairs.map(|(left, right)| {
            let mut product = Product::from_iter(left.0.iter().chain(right.0).copied());
            product.sort_unstable();
            (product, left.1.wrapping_mul(right.1))
        }))
    }
}

impl Sum {
    pub fn terms(&self) -> impl Iterator<Item = (&Product, i64)> + Clone {
        self.0.iter().map(|(product, &times)| (product, times))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    /// The same products with other coefficients.
    pub fn map(&self, change: impl Fn(i64) -> i64) -> Sum {
        self.terms().map(|(product, times)| (product.clone(), change(times))).collect()
    }

    /// The term that has no atom.
    pub fn constant(&self) -> i64 {
        self.0.get(&Product::new()).copied().unwrap_or(0)
    }

    /// All the other terms.
    pub fn symbolic(&self) -> Sum {
        self.clone() - self.constant()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.constant())
    }

    pub fn varies(&self) -> bool {
        self.atoms().any(Atom::varies)
    }

    /// The `factor` and `rest` with which it is `factor * atom + rest`.
    pub fn split(&self, atom: Atom) -> (Sum, Sum) {
        let factor = Sum::from_iter(self.terms().filter_map(|(product, times)| {
            let (index, mut others) = (product.iter().position(|&it| it == atom)?, product.clone());
            others.remove(index);
            Some((others, times))
        }));
        let rest = self.clone() - factor.clone() * atom;
        (factor, rest)
    }

    /// The greatest term that divides each of its own but the constant.
    pub fn common_factor(terms: impl Iterator<Item = (Product, i64)>) -> Option<Sum> {
        let common = terms.map(|(product, times)| (product, times.unsigned_abs())).reduce(
            |mut all, mut next| {
                all.0.retain(|atom| {
                    next.0.iter().position(|it| it == atom).map(|it| next.0.remove(it)).is_some()
                });
                while next.1 != 0 {
                    (all.1, next.1) = (next.1, all.1 % next.1);
                }
                all
            },
        )?;
        Some(Sum::from_iter([(common.0, i64::try_from(common.1).ok()?)]))
    }
}
