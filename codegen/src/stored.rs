//! What the JSON forms of problems, answers and profiles share.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::{LazyLock, Mutex, PoisonError};

use cranelift_entity::{EntityRef, PrimaryMap};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The number of a format, which reads no other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version<const NUMBER: u32>;

impl<const NUMBER: u32> Serialize for Version<NUMBER> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(NUMBER)
    }
}

impl<'de, const NUMBER: u32> Deserialize<'de> for Version<NUMBER> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            found if found == NUMBER => Ok(Version),
            found => Err(D::Error::custom(format!("this is version {found}, and not {NUMBER}"))),
        }
    }
}

/// Writes a table as a list.
pub fn table<K: EntityRef, V: Serialize, S: Serializer>(
    table: &PrimaryMap<K, V>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(table.values())
}

pub fn slice<T: Serialize, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    items.serialize(serializer)
}

/// Reads a list into any collection.
pub fn collect<'de, T: Deserialize<'de>, C: FromIterator<T>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<C, D::Error> {
    Ok(Vec::<T>::deserialize(deserializer)?.into_iter().collect())
}

pub fn read_table<'de, K: EntityRef, V: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<PrimaryMap<K, V>, D::Error> {
    collect::<V, _, _>(deserializer)
}

/// Text that a target keeps in a static. The alias stops serde from borrowing it from the input.
pub type Name = &'static str;

pub type Interned<T> = LazyLock<Mutex<HashSet<&'static T>>>;

/// The machine IR points into a target's statics. What is read instead lives as long, once each.
pub fn intern<T: Eq + Hash + ?Sized>(pool: &Interned<T>, value: Box<T>) -> &'static T {
    let mut pool = pool.lock().unwrap_or_else(PoisonError::into_inner);
    pool.get(&*value).copied().unwrap_or_else(|| {
        let kept: &'static T = Box::leak(value);
        pool.insert(kept);
        kept
    })
}

pub fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
    static POOL: Interned<str> = LazyLock::new(Mutex::default);
    Ok(intern(&POOL, Deserialize::deserialize(deserializer)?))
}

/// Whether a field can be left out.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
