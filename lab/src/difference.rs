//! Where two outputs part.

/// The longest stretch of an output that a message quotes.
const QUOTED_BYTES: usize = 100;

/// The number of the first line in which they differ, and that line of each, quoted.
pub fn first_difference(own: &[u8], other: &[u8]) -> (usize, [String; 2]) {
    let same = own.iter().zip(other).take_while(|(own, other)| own == other).count();
    let line_start = own[..same].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let start = line_start.max(same.saturating_sub(QUOTED_BYTES / 2));
    let quote = |output: &[u8]| {
        let rest =
            output[start..].split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        format!("{:?}", String::from_utf8_lossy(&rest[..rest.len().min(QUOTED_BYTES)]))
    };
    (own[..same].iter().filter(|&&byte| byte == b'\n').count() + 1, [own, other].map(quote))
}
