//! Shrinks an input for as long as it still shows its fault.
//!
//! Each kind of edit is tried on all the places where it applies, then on halves, quarters and so
//! on. An edit is kept only if the text gets shorter, so reduction ends; and the test sees only
//! valid IR, unless the input itself is not.

mod edit;
mod render;
mod test;

use std::io;
use std::ops::Range;

pub use test::{Fault, Test};
use trilane_ir::Module;

use self::edit::Edit;
pub(crate) use self::render::render;

/// The shortest text found that passes `shows_fault`, as `text` must.
/// `layout` is the data layout to assume if it has none.
pub fn reduce(
    text: &str,
    layout: &str,
    shows_fault: impl FnMut(&str) -> io::Result<bool>,
) -> io::Result<String> {
    let module = trilane_ir::parse("", text, layout).ok();
    let mut reducer = Reducer { best: text.to_owned(), module, layout, shows_fault };
    // Printing may lengthen the text once, or lose the fault; then only whole lines can go.
    let printed = reducer.module.as_ref().map(render);
    let is_editable = printed.map_or(Ok(false), |printed| reducer.adopt(printed))?;
    loop {
        let before = size(&reducer.best);
        if is_editable {
            Edit::ALL.into_iter().try_for_each(|edit| reducer.try_edit(edit))?;
        }
        if size(&reducer.best) == before {
            reducer.drop_lines()?;
        }
        if size(&reducer.best) == before {
            return Ok(reducer.best);
        }
    }
}

fn size(text: &str) -> (usize, usize) {
    (text.lines().count(), text.len())
}

struct Reducer<'a, F> {
    best: String,
    /// What `best` parses to.
    module: Option<Module>,
    layout: &'a str,
    shows_fault: F,
}

impl<F: FnMut(&str) -> io::Result<bool>> Reducer<'_, F> {
    fn try_edit(&mut self, edit: Edit) -> io::Result<()> {
        let places =
            |reducer: &Self| reducer.module.as_ref().map_or(Vec::new(), |it| edit.places(it));
        let widest = if edit.combines() { usize::MAX } else { 1 };
        self.bisect(widest, places, |reducer, places, chosen| {
            let mut module = reducer.module.clone()?;
            edit.apply(&mut module, &places[chosen]);
            Some(render(&module))
        })
    }

    fn drop_lines(&mut self) -> io::Result<()> {
        let lines =
            |reducer: &Self| reducer.best.split_inclusive('\n').map(str::to_owned).collect();
        self.bisect(usize::MAX, lines, |_, lines, dropped| {
            Some(lines[..dropped.start].concat() + &lines[dropped.end..].concat())
        })
    }

    /// Tries `change` on ever shorter runs of `places`, from the last to the first: uses go before
    /// definitions, and a change leaves the earlier places as they are.
    fn bisect<P>(
        &mut self,
        widest: usize,
        places: impl Fn(&Self) -> Vec<P>,
        change: impl Fn(&Self, &[P], Range<usize>) -> Option<String>,
    ) -> io::Result<()> {
        let mut all = places(self);
        let mut width = all.len().min(widest);
        while width > 0 {
            let mut end = all.len();
            while end > 0 {
                let start = end.saturating_sub(width);
                let candidate =
                    change(self, &all, start..end).filter(|it| size(it) < size(&self.best));
                if candidate.map_or(Ok(false), |it| self.adopt(it))? {
                    all = places(self);
                }
                end = start.min(all.len());
            }
            width = (width / 2).min(all.len());
        }
        Ok(())
    }

    fn adopt(&mut self, candidate: String) -> io::Result<bool> {
        let module = trilane_ir::parse("", &candidate, self.layout).ok();
        let is_kept =
            (module.is_some() || self.module.is_none()) && (self.shows_fault)(&candidate)?;
        if is_kept {
            (self.best, self.module) = (candidate, module);
        }
        Ok(is_kept)
    }
}

#[cfg(test)]
mod tests {
    use trilane_runtime::{Input, Program, RunOptions, Target};

    use super::*;

    const LAYOUT: &str = "e-i64:64";

    #[test]
    fn a_planted_miscompilation_shrinks_below_twenty_lines() {
        let run = |text: &str| {
            let program = Program::new(vec![Input::new("", text).ok()?], Target::Interp).ok()?;
            let (mut options, mut output) = (RunOptions::default(), Vec::new());
            (options.max_instructions, options.is_detached) = (Some(300_000), true);
            Some((
                program.run(&Default::default(), &options, &mut output).ok()?.status.ok()?,
                output,
            ))
        };
        // A compiler that takes one operation for another.
        let differs = |text: &str| {
            text.contains("= ashr ")
                && run(text).is_some_and(|right| {
                    run(&text.replace("= ashr ", "= lshr ")).is_some_and(|it| it != right)
                })
        };
        let programs = (0..).map(crate::fuzz::generate);
        for text in
            programs.filter(|it| (500..900).contains(&it.lines().count()) && differs(it)).take(2)
        {
            let small = reduce(&text, LAYOUT, |text| Ok(differs(text))).unwrap();
            assert!(differs(&small) && small.lines().count() < 20, "{small}");
        }
    }

    #[test]
    fn text_that_does_not_parse_shrinks_by_lines() {
        let text = crate::fuzz::generate(1) + "@bad = global i8 ?\n; end\n";
        let small = reduce(&text, LAYOUT, |text| Ok(text.contains('?'))).unwrap();
        assert_eq!(small, "@bad = global i8 ?\n");
    }
}
