//! The metadata that the IR keeps: debug locations, alias tags, branch weights, loop hints and NVVM's list of
//! kernels. A node is read only when one of those leads to it. All else is a hint, and so is what
//! has a form that is not known here.

use crate::text::{unescape, unquote};
use std::collections::BTreeMap;
use std::sync::Arc;

use super::lexer::Kind;
use super::{Parser, Result};
use crate::alias::{AccessPath, AliasType};
use crate::{AliasTag, Constant, DebugLocation, Error, Flags, Op, Place};

impl<'a> Parser<'a> {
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

    /// Reads `!kind !node`, and gives the kind and the node's token.
    pub(super) fn attachment(&mut self) -> Result<(&'a str, usize)> {
        let (kind, node) = (self.take(Kind::Metadata, "metadata")?, self.next);
        self.skip_metadata()?;
        let name = self.text_at(node);
        if super::names::number(&name[1..]).is_some() && !self.metadata.contains_key(name) {
            return Err(self.error(node, format!("{} is not defined", self.quote(node))));
        }
        Ok((kind, node))
    }

    /// Reads an attachment of the instruction that has just been read, which stands at `place`.
    pub(super) fn instruction_attachment(&mut self, place: &mut Place) -> Result<()> {
        let (kind, node) = self.attachment()?;
        let last = self.body.function.blocks[self.body.block].last().copied();
        match (kind, last.filter(|&last| self.body.function[last].origin == self.body.origin)) {
            ("!dbg", _) => place.debug = self.debug_location(node),
            ("!tbaa", Some(last)) => {
                let tag = self.alias_tag(node);
                self.body.function[last]
                    .op
                    .access_mut()
                    .into_iter()
                    .for_each(|access| access.tag = tag);
            }
            ("!prof", Some(last)) => {
                match (self.branch_weights(node), &mut self.body.function[last].op) {
                    (Some(all), Op::Branch(_, weights)) => *weights = all.try_into().ok(),
                    (Some(all), Op::Switch(switch)) if all.len() == switch.cases.len() + 1 => {
                        switch.weights = all
                    }
                    _ => {}
                }
            }
            ("!llvm.access.group", Some(last)) => {
                let access = &mut self.body.function[last];
                access.flags.set(Flags::PARALLEL, matches!(access.op, Op::Load(_) | Op::Store(_)));
            }
            ("!llvm.loop", Some(last)) if self.body.function[last].op.is_terminator() => {
                self.body.function[last].flags = self.loop_hints(node)
            }
            _ => {}
        }
        Ok(())
    }

    fn loop_hints(&self, node: usize) -> Flags {
        let hint = |hint: usize| {
            let words = Vec::from_iter(self.entries(hint).take(5).map(|it| self.text_at(it)));
            match (
                words.iter().find_map(|it| it.strip_prefix("\"llvm.loop.")),
                words.last().copied(),
            ) {
                (Some("parallel_accesses\""), _) => Flags::PARALLEL,
                (Some("vectorize.enable\""), Some("true")) => Flags::REASSOC,
                (Some("vectorize.enable\""), _)
                | (Some("vectorize.width\"" | "isvectorized\""), Some("1")) => Flags::SCALAR,
                _ => Flags::empty(),
            }
        };
        self.entries(node).filter(|&it| self.token(it).kind == Kind::Metadata).map(hint).collect()
    }

    /// The tokens of the strings, numbers and nodes that a node lists.
    fn operands(&self, node: usize) -> Vec<usize> {
        let is_operand = |&it: &usize| {
            matches!(self.token(it).kind, Kind::String | Kind::Integer | Kind::Metadata)
        };
        self.entries(node).filter(is_operand).collect()
    }

    fn branch_weights(&self, node: usize) -> Option<Vec<u32>> {
        let operands = self.operands(node);
        let numbers = operands.iter().filter(|&&it| self.token(it).kind == Kind::Integer);
        // A weight of 2^31 or more is printed as negative.
        let weights = numbers.map(|&it| Some(self.text_at(it).parse::<i64>().ok()? as u32));
        (self.text_at(*operands.first()?) == "\"branch_weights\"").then(|| weights.collect())?
    }

    fn alias_tag(&mut self, node: usize) -> Option<AliasTag> {
        let name = self.text_at(node);
        if let Some(&known) = self.alias_tags.get(name) {
            return known;
        }
        let path = self.access_path(node);
        let tag = path.and_then(|path| self.module.alias_types.tag(path));
        self.alias_tags.extend(self.metadata.contains_key(name).then_some((name, tag)));
        tag
    }

    fn access_path(&mut self, node: usize) -> Option<AccessPath> {
        match self.operands(node)[..] {
            [outer, scalar, offset, ref rest @ ..] if self.token(outer).kind == Kind::Metadata => {
                Some(AccessPath {
                    outer: self.alias_type(outer)?,
                    scalar: self.alias_type(scalar)?,
                    offset: self.text_at(offset).parse().ok()?,
                    is_immutable: rest.first().is_some_and(|&it| self.text_at(it) == "1"),
                })
            }
            // The oldest form of tag is a scalar type itself.
            _ => self.alias_type(node).map(|ty| AccessPath {
                outer: ty,
                scalar: ty,
                offset: 0,
                is_immutable: false,
            }),
        }
    }

    fn alias_type(&mut self, node: usize) -> Option<usize> {
        let key = Some(self.text_at(node)).filter(|key| self.metadata.contains_key(key))?;
        if let Some(&known) = self.alias_types.get(key) {
            return known;
        }
        // A type that contains itself finds this.
        self.alias_types.insert(key, None);
        let operands = self.operands(node);
        let (&name, fields) =
            operands.split_first().filter(|it| self.token(*it.0).kind == Kind::String)?;
        let field = |pair: &[usize]| {
            let offset = pair.get(1).map_or(Some(0), |&it| self.text_at(it).parse().ok())?;
            Some((self.nested(|parser| Ok(parser.alias_type(pair[0]))).ok()??, offset))
        };
        let fields: Vec<(usize, u64)> = fields.chunks(2).map(field).collect::<Option<_>>()?;
        let name = unescape(self.text_at(name).trim_matches('"'));
        let ty = fields
            .is_sorted_by_key(|it| it.1)
            .then(|| self.module.alias_types.intern(AliasType { name, fields }));
        self.alias_types.insert(key, ty);
        ty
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
        let mut found = Vec::new();
        for node in self.entries(list).filter(|index| is(index, Kind::Metadata)) {
            let Some(name) = self.entries(node).find(|index| is(index, Kind::Global)) else {
                continue;
            };
            let keys = self
                .entries(node)
                .filter(|index| is(index, Kind::String) && is(&(index + 3), Kind::Integer));
            found.extend(
                keys.map(|key| (name, self.text_at(key).trim_matches('"'), self.text_at(key + 3))),
            );
        }
        // Later releases make attributes of the launch bounds, and so do we.
        let mut bounds = BTreeMap::<_, Vec<_>>::new();
        for (name, key, value) in found {
            let Constant::Address(symbol, _) = self.address_of(name)? else { continue };
            match key {
                "kernel" => self.module.globals[symbol].kernel |= value == "1",
                "maxntidx" | "maxntidy" | "maxntidz" => {
                    bounds.entry((symbol, "maxntid")).or_default().push(value)
                }
                "minctasm" | "maxnreg" => _ = bounds.insert((symbol, key), vec![value]),
                _ => {}
            }
        }
        for ((symbol, key), values) in bounds {
            self.module.edit_body(symbol, |_, body| {
                body.signature.attributes.add_string(&format!("nvvm.{key}"), &values.join(","))
            });
        }
        Ok(())
    }
}
