//! Guesses what a misspelt name was meant to be.

/// The one of `known` that `word` is nearest to, if it is within a slip or two of it.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 64;
    let (word, slips) = (word.to_lowercase(), (word.len() / 3).clamp(1, 2));
    let scored = known
        .into_iter()
        .filter(|it| word.len() < LONGEST && it.len().abs_diff(word.len()) <= slips)
        .map(|it| (strsim::osa_distance(&word, &it.to_lowercase()), it));
    scored.filter(|it| it.0 <= slips && it.0 < word.len()).min().map(|it| it.1)
}
