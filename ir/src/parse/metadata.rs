//! The two uses of metadata: debug locations, and NVVM's list of kernels. A node is read only when
//! one of those leads to it.

use std::sync::Arc;

use super::lexer::{Kind, unquote};
use super::{Parser, Result};
use crate::{Constant, DebugLocation, Error, Place};

impl Parser<'_> {
    /// Passes a reference to a node, or a node written in place.
    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        self.eat("distinct");
        if self.eat("!") {
            self.skip();
        } else {
            self.take(Kind::Metadata, "metadata")?;
            self.skip_if(Kind::Paren);
        }
        Ok(())
    }

    /// Reads `!kind !node`.
    pub(super) fn attachment(&mut self) -> Result<Option<DebugLocation>> {
        let (kind, node) = (self.take(Kind::Metadata, "metadata")?, self.next);
        self.skip_metadata()?;
        let name = self.text_at(node);
        if super::names::number(&name[1..]).is_some() && !self.metadata.contains_key(name) {
            return Err(self.error(node, format!("{} is not defined", self.quote(node))));
        }
        Ok(if kind == "!dbg" { self.debug_location(node) } else { None })
    }

    /// The tokens and groups inside the node that token `reference` names or starts.
    fn entries(&self, reference: usize) -> impl Iterator<Item = usize> {
        let node = self.metadata.get(self.text_at(reference)).copied().unwrap_or(reference);
        let open = node + 1 + usize::from(self.text_at(node) == "distinct");
        let end = self.after(open);
        std::iter::successors(Some(open + 1), |&index| Some(self.after(index)))
            .take_while(move |&index| index < end)
    }

    fn field(&self, reference: usize, label: &str) -> Option<usize> {
        self.entries(reference).find(|&index| self.text_at(index) == label).map(|index| index + 1)
    }

    fn debug_location(&mut self, location: usize) -> Option<DebugLocation> {
        let number = |label| self.text_at(self.field(location, label)?).parse().ok();
        let (line, column) = (number("line:").filter(|&line| line > 0)?, number("column:"));
        // A function's node names its file itself.
        let has_file = self.field(location, "file:").is_some();
        let scope = if has_file { location } else { self.field(location, "scope:")? };
        let file = match self.scope_files.get(self.text_at(scope)) {
            Some(file) => file.clone(),
            None => {
                let name = self.field(self.field(scope, "file:")?, "filename:")?;
                let file: Arc<str> = unquote(self.text_at(name)).into();
                self.scope_files.insert(self.text_at(scope), file.clone());
                file
            }
        };
        Some(DebugLocation { file, line, column: column.unwrap_or(0) })
    }

    /// Adds the `!dbg` that stands later on the line of a fault, which reading did not get to.
    pub(super) fn with_debug_location(&mut self, error: Error) -> Error {
        let Some(place) = error.place().filter(|place| place.debug.is_none()) else { return error };
        let line_end = self.line_starts.get(place.line as usize).copied().unwrap_or(u32::MAX);
        let [first, end] = [place.span.start, line_end]
            .map(|offset| self.tokens.partition_point(|token| token.start < offset));
        let keyword = (first..end).find(|&index| self.text_at(index) == "!dbg");
        let debug = keyword.and_then(|keyword| self.debug_location(keyword + 1));
        Error::new(error.message(), Some(Place { debug, ..place.clone() }))
    }

    /// Each annotation is a function and then pairs such as `!"kernel", i32 1`.
    pub(super) fn mark_annotated_kernels(&mut self) -> Result<()> {
        let Some(&list) = self.metadata.get("!nvvm.annotations") else { return Ok(()) };
        let is = |index: &usize, kind| self.token(*index).kind == kind;
        let mut kernels = Vec::new();
        for node in self.entries(list).filter(|index| is(index, Kind::Metadata)) {
            let marks = |i: usize| self.text_at(i) == "\"kernel\"" && self.text_at(i + 3) == "1";
            if self.entries(node).any(marks) {
                kernels.extend(self.entries(node).find(|index| is(index, Kind::Global)));
            }
        }
        for name in kernels {
            if let Constant::Address(symbol, _) = self.address_of(name)? {
                self.module.globals[symbol].kernel = true;
            }
        }
        Ok(())
    }
}
