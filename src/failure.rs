//! How errors are shown.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use trilane_ir::Place;
use trilane_runtime::Error;

/// No more undefined symbols than this are listed one by one.
const LISTED_SYMBOLS: usize = 8;
/// A longer stretch would make the whole of a long line show.
const UNDERLINED_BYTES: usize = 60;

/// Whether the program was stopped because nothing reads its output any more.
pub fn is_closed_pipe(error: &Error) -> bool {
    crate::output::Stdout::is_closed()
        || matches!(error, Error::Output(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe)
}

/// One or more messages that start with `error:`, each with the line at fault if it is IR or C.
pub fn render(error: &Error) -> String {
    let errors = match error {
        Error::Ir(error) => std::slice::from_ref(error),
        Error::Undefined(errors) => errors,
        other => return format!("error: {other}"),
    };
    let mut messages: Vec<String> = errors.iter().take(LISTED_SYMBOLS).map(render_ir).collect();
    if errors.len() > LISTED_SYMBOLS {
        messages.push(format!("error: {} more undefined symbols", errors.len() - LISTED_SYMBOLS));
    }
    messages.join("\n")
}

fn render_ir(error: &trilane_ir::Error) -> String {
    let snippet = error.place().and_then(|place| Some((place, source_line(place)?)));
    let Some((place, line)) = snippet else { return format!("error: {error}") };
    let start = line.floor_char_boundary(place.column as usize - 1);
    let end = line.floor_char_boundary(start + place.span.len().min(UNDERLINED_BYTES));
    let snippet = Snippet::source(&line).line_start(place.line as usize);
    let snippet = snippet.annotation(AnnotationKind::Primary.span(start..end));
    Renderer::plain().render(&[Level::ERROR.primary_title(error.to_string()).element(snippet)])
}

/// A pipe cannot be read twice, so only a plain file gives its line.
fn source_line(place: &Place) -> Option<String> {
    std::fs::metadata(&*place.file).ok().filter(|metadata| metadata.is_file())?;
    let text = std::fs::read_to_string(&*place.file).ok()?;
    let line =
        text.trim_start_matches('\u{feff}').lines().nth((place.line as usize).checked_sub(1)?)?;
    Some(line.to_owned())
}
