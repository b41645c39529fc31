//! The assembler: from upstream's assembly language to an [`Object`].
//!
//! No instruction changes size once it is read, so one pass fixes every offset. A field whose
//! expression names a symbol that comes later is filled in at the end, or becomes a relocation.
//! Whatever cannot be encoded exactly is an error; nothing is truncated.
//!
//! ```text
//! source -> statements -> macros, repeats, conditions -> labels, directives, instructions
//!                                                                 -> sections and fixups -> object
//! ```

mod cursor;
mod directives;
mod expression;
mod instructions;
mod macros;
mod sections;
mod source;
mod spelling;
mod symbols;

use cursor::Cursor;
pub(super) use instructions::PSEUDO;
use source::Outcome;

use super::Needs;
use super::config::Config;
use crate::TextError;
use crate::object::Object;

/// A fault in assembly text. It prints as `file:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{error}")]
#[non_exhaustive]
pub struct AssembleError {
    /// The file: the one assembled, or the one that a preprocessor's line marker names.
    pub file: String,
    /// The place in that file, and the cause.
    pub error: TextError,
}

/// Assembles `text` for the default machine. Errors call it `file_name`.
///
/// ```
/// use trilane_isa::nyuzi::assemble;
///
/// assert_eq!(assemble("a.s", "ret")?.sections[0].bytes, [0x1f, 0, 0, 0xf0]);
/// let error = assemble("a.s", "nop\n  jump s1").unwrap_err();
/// assert_eq!(error.to_string(), "a.s:2:3: unknown instruction `jump`; did you mean `b`?");
/// # Ok::<(), trilane_isa::nyuzi::AssembleError>(())
/// ```
pub fn assemble(file_name: &str, text: &str) -> Result<Object, AssembleError> {
    assemble_for(file_name, text, &Config::default())
}

/// The same for any machine. Its own instructions have their names, and `__NYUZI_LANES__` is its
/// number of lanes.
pub fn assemble_for(
    file_name: &str,
    text: &str,
    machine: &Config,
) -> Result<Object, AssembleError> {
    assemble_text(file_name, text, machine, false)
}

/// The same, and its sections have the [lines](crate::object::Section::lines) of their instructions.
pub fn assemble_with_lines(
    file_name: &str,
    text: &str,
    machine: &Config,
) -> Result<Object, AssembleError> {
    assemble_text(file_name, text, machine, true)
}

fn assemble_text(
    file_name: &str,
    text: &str,
    machine: &Config,
    keeps_lines: bool,
) -> Result<Object, AssembleError> {
    // With only carriage returns between its lines, a file would be one long comment.
    let text = &if text.contains('\n') { text.into() } else { text.replace('\r', "\n") };
    let (mut object, starts) = run(text, machine).map_err(|fault| fault.locate(file_name, text))?;
    if keeps_lines {
        let lines = source::Lines::new(file_name, text);
        for ((section, offset), start) in starts {
            object.sections[section.0].lines.push((offset as u32, lines.at(start)));
        }
    }
    Needs::used_by(&object, machine).record(&mut object, None);
    Ok(object)
}

/// Where each instruction lies in the object, and in the text.
type Starts = Vec<(symbols::Position, usize)>;

fn run(text: &str, machine: &Config) -> Outcome<(Object, Starts)> {
    let mut expander = macros::Expander::new(source::statements(text)?);
    let mut assembler = Assembler { machine: machine.clone(), ..Assembler::default() };
    while let Some(statement) = expander.next()? {
        let mut cursor = Cursor::new(&statement);
        if expander.is_active() {
            while assembler.label(&mut cursor)? {}
        }
        if !expander.handle(&mut cursor, &mut assembler)? && !cursor.is_empty() {
            assembler.statement(&mut cursor)?;
            cursor.expect_end()?;
        }
    }
    let starts = std::mem::take(&mut assembler.starts);
    Ok((assembler.finish()?, starts))
}

/// The state of one file's assembly.
#[derive(Default)]
struct Assembler {
    symbols: symbols::Symbols,
    sections: sections::Sections,
    machine: Config,
    starts: Starts,
}

impl Assembler {
    /// Defines the label at the cursor, if there is one.
    fn label(&mut self, cursor: &mut Cursor) -> Outcome<bool> {
        let mut ahead = *cursor;
        let Some(name) = ahead.name()?.filter(|_| ahead.take(":")) else { return Ok(false) };
        if let Some(position) = self.sections.position() {
            match name.parse() {
                Ok(number) if !cursor.starts_with("\"") => {
                    self.symbols.define_numbered(number, position)
                }
                _ => self
                    .symbols
                    .define_label(&name, position)
                    .map_err(|message| cursor.fault(message))?,
            }
        }
        *cursor = ahead;
        Ok(true)
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Outcome<()> {
        let start = *cursor;
        let name = cursor.name()?.ok_or_else(|| start.expected("an instruction or a directive"))?;
        if cursor.take("=") {
            self.equate(&name, start, cursor)
        } else if name.starts_with('.') {
            self.directive(&name.to_ascii_lowercase(), start, cursor)
        } else {
            let place = start.place();
            let offset = place.macro_use.unwrap_or(place.offset);
            self.starts.extend(self.sections.position().map(|it| (it, offset)));
            self.instruction(&name, start, cursor)
        }
    }
}
