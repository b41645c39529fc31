//! Prints a module without the lines that say nothing.

use std::collections::HashMap;

use trilane_ir::Module;

/// The text, without empty lines and without declarations that nothing uses.
pub(crate) fn render(module: &Module) -> String {
    let text = module.to_string();
    let mut mentions = HashMap::<&str, u32>::new();
    names(&text).for_each(|name| *mentions.entry(name).or_default() += 1);
    let is_idle = |line: &str| {
        let declares = line.starts_with("declare ") || line.contains(" = external ");
        line.trim().is_empty()
            || declares && names(line).next().is_some_and(|name| mentions[name] == 1)
    };
    text.split_inclusive('\n').filter(|line| !is_idle(line)).collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('@')
        .skip(1)
        .filter_map(|rest| rest.split([' ', ',', '(', ')', '>', ']', '\n']).next())
}
