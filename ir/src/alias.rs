//! Type-based alias analysis: the front end's rules on which types may share bytes (`!tbaa`).
//!
//! Types form trees. A scalar type has its parent as its one field, and a root has none. A tag
//! names the scalar that is accessed, and its place in an outer type. Equal types are one, so
//! linked modules agree on them.

use std::num::NonZero;

use rustc_hash::FxHashMap;

/// What type an access has in its source language. Only its module can compare two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasTag(NonZero<u16>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AliasType {
    pub name: Vec<u8>,
    /// Each field's type and offset, in order of offset. A field is older than its owner.
    pub fields: Vec<(usize, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AccessPath {
    pub outer: usize,
    pub scalar: usize,
    pub offset: u64,
    pub is_immutable: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AliasTypes {
    pub types: Vec<AliasType>,
    pub paths: Vec<AccessPath>,
    roots: Vec<usize>,
    known_types: FxHashMap<AliasType, usize>,
    known_paths: FxHashMap<AccessPath, AliasTag>,
}

impl AliasTag {
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl AliasTypes {
    pub fn intern(&mut self, ty: AliasType) -> usize {
        *self.known_types.entry(ty).or_insert_with_key(|ty| {
            self.roots.push(ty.fields.first().map_or(self.types.len(), |it| self.roots[it.0]));
            self.types.push(ty.clone());
            self.types.len() - 1
        })
    }

    /// Past the tags that an access has room for, there is none, which is always safe.
    pub fn tag(&mut self, path: AccessPath) -> Option<AliasTag> {
        if let Some(&known) = self.known_paths.get(&path) {
            return Some(known);
        }
        let tag = AliasTag(NonZero::new(u16::try_from(self.paths.len() + 1).ok()?)?);
        self.paths.push(path);
        self.known_paths.insert(path, tag);
        Some(tag)
    }

    /// Adds all of `other`, and gives the new tag for the index of each of its own.
    pub fn absorb(&mut self, other: &AliasTypes) -> Vec<Option<AliasTag>> {
        let mut types = Vec::<usize>::new();
        for AliasType { name, fields } in &other.types {
            let fields = fields.iter().map(|&(ty, offset)| (types[ty], offset)).collect();
            types.push(self.intern(AliasType { name: name.clone(), fields }));
        }
        let renumbered = |it: &AccessPath| AccessPath {
            outer: types[it.outer],
            scalar: types[it.scalar],
            ..*it
        };
        other.paths.iter().map(|path| self.tag(renumbered(path))).collect()
    }

    pub fn may_alias(&self, one: AliasTag, other: AliasTag) -> bool {
        let [one, other] = [one, other].map(|tag| self.paths[tag.index()]);
        // Two roots are two languages, which say nothing of each other.
        self.roots[one.scalar] != self.roots[other.scalar]
            || self.meets(one, other).or_else(|| self.meets(other, one)).unwrap_or(false)
    }

    /// If the way from the outer type of `path` to the root passes that of `inner`: whether they are
    /// then at the same place.
    fn meets(&self, path: AccessPath, inner: AccessPath) -> Option<bool> {
        let (mut ty, mut offset) = (path.outer, path.offset);
        while ty != inner.outer {
            let fields = &self.types[ty].fields;
            let (field, start) = *fields[..fields.partition_point(|it| it.1 <= offset)].last()?;
            (ty, offset) = (field, offset - start);
        }
        Some(offset == inner.offset || ty == path.scalar || inner.outer == inner.scalar)
    }
}
