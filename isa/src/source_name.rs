//! The names that symbols have in the source, where C++ has mangled them.

use std::borrow::Cow;

use cpp_demangle::{BorrowedSymbol, DemangleOptions};

/// What the compiler makes of a function has the function's name, a dot and a suffix, which stays.
fn demangle(symbol: &str, options: DemangleOptions) -> Cow<'_, str> {
    let (stem, suffix) = symbol.split_at(symbol.find('.').unwrap_or(symbol.len()));
    let parsed = stem.starts_with("_Z").then(|| BorrowedSymbol::new(stem.as_bytes()).ok());
    let text = parsed.flatten().and_then(|it| it.demangle(&options.no_return_type()).ok());
    text.map_or(symbol.into(), |text| (text + suffix).into())
}

/// The name of `symbol` in the source, such as `maths::sum<float>`.
pub fn source_name(symbol: &str) -> Cow<'_, str> {
    demangle(symbol, DemangleOptions::new().no_params())
}

/// The same with the types of its parameters, which tell overloads apart.
pub fn source_signature(symbol: &str) -> Cow<'_, str> {
    demangle(symbol, DemangleOptions::new())
}

/// Whether a user who writes `wanted` may mean `symbol`. Its parameters, its template's arguments and
/// its namespaces can be left out.
pub fn is_named(symbol: &str, wanted: &str) -> bool {
    if symbol == wanted || !symbol.starts_with("_Z") {
        return symbol == wanted;
    }
    let [name, signature, wanted] =
        [&source_name(symbol), &source_signature(symbol), wanted].map(|it| it.replace(' ', ""));
    let suffix = symbol.find('.').map_or("", |dot| &symbol[dot..]);
    let generic = name.split_once('<').filter(|it| !it.1.contains(">::"));
    let generic = generic.map(|(template, _)| format!("{template}{suffix}"));
    let mut starts = [name, signature].into_iter().chain(generic);
    starts.any(|it| it.strip_suffix(&wanted).is_some_and(|it| it.is_empty() || it.ends_with("::")))
}

/// Whether `symbol` is the function that `wanted` means, or one that the compiler made of it.
pub fn is_made_of(symbol: &str, wanted: &str) -> bool {
    let mut ends = symbol.match_indices('.').map(|it| it.0).chain([symbol.len()]);
    ends.any(|end| is_named(&symbol[..end], wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_answers_to_each_way_of_writing_it() {
        let symbol = "_ZN5maths3sumIfEEvPT_i";
        assert_eq!(source_name(&format!("{symbol}.block")), "maths::sum<float>.block");
        for name in [symbol, "sum", "maths::sum", "sum<float>", "sum<float>(float *, int)"] {
            assert!(is_named(symbol, name), "{name}");
        }
        for name in ["um", "maths", "sum<int>", "sum.block", ""] {
            assert!(!is_named(symbol, name), "{name}");
        }
        assert!(is_named("_ZL4stepv", "step") && !is_named("_Z4stepv.block", "step"));
        assert_eq!(source_name("_Zonk"), "_Zonk");
    }
}
