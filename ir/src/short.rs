//! Copies the short lists that instructions are made of.

use smallvec::SmallVec;

/// `SmallVec::from_slice`, without its call to `memcpy`, which costs more than a few items do.
#[inline]
pub fn short_list<T: Copy, const N: usize>(items: &[T]) -> SmallVec<[T; N]> {
    match items.len() {
        0 => SmallVec::new(),
        length if length <= N => {
            SmallVec::from_buf_and_len(std::array::from_fn(|it| items[it.min(length - 1)]), length)
        }
        _ => SmallVec::from_slice(items),
    }
}

#[test]
fn every_length_is_copied() {
    for length in 0..7 {
        let items = Vec::from_iter(1..=length);
        assert_eq!(short_list::<_, 4>(&items)[..], items);
    }
}
