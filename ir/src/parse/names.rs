//! A function's table of local names. Most are small numbers, which need no hashing.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::text::unquote;

/// Each entry has the token of the name's first use, for as long as it is undefined.
pub(super) type Entry<T> = Option<(T, Option<u32>)>;

pub(super) struct Names<'a, T> {
    numbered: Vec<Entry<T>>,
    others: FxHashMap<Cow<'a, str>, Entry<T>>,
    /// Numbers from here on are hashed, so that a huge one costs no memory.
    limit: usize,
}

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Names::new(0)
    }
}

impl<'a, T> Names<'a, T> {
    pub fn new(limit: usize) -> Self {
        Names { numbered: Vec::new(), others: FxHashMap::default(), limit }
    }

    /// The entry for a name from [`local_name`].
    #[inline]
    pub fn entry(&mut self, name: Cow<'a, str>) -> &mut Entry<T> {
        match number(&name).filter(|&number| number < self.limit) {
            Some(number) => {
                if number >= self.numbered.len() {
                    self.numbered.resize_with(number + 32, || None);
                }
                &mut self.numbered[number]
            }
            None => self.others.entry(name).or_default(),
        }
    }

    /// The first use of a name that is still undefined.
    pub fn first_undefined(&self) -> Option<u32> {
        self.numbered.iter().chain(self.others.values()).flatten().filter_map(|it| it.1).min()
    }
}

/// The value of up to nine digits.
#[inline]
pub(super) fn number(text: &str) -> Option<usize> {
    let digit = |sum, byte: u8| byte.is_ascii_digit().then(|| sum * 10 + usize::from(byte - b'0'));
    if (1..10).contains(&text.len()) { text.bytes().try_fold(0, digit) } else { None }
}

/// `%"5"` is not `%5`, so it keeps its quotes.
#[inline]
pub(super) fn local_name(text: &str) -> Cow<'_, str> {
    if !text.starts_with('"') {
        return Cow::Borrowed(text);
    }
    let name = unquote(text);
    if name.bytes().all(|byte| byte.is_ascii_digit()) { Cow::Borrowed(text) } else { name }
}
