//! Joins the data, the style and the script into one file.
//!
//! The input reaches the page only as JSON, from which the script makes only text nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use serde_json::json;
use trilane_codegen::dump::FunctionDump;
use trilane_runtime::Target;

use super::{Compilation, Run};

macro_rules! modules {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name, ".js")))),*] };
}

/// The script's modules. They import each other as `#name`, which the page maps to their text.
const MODULES: &[(&str, &str)] = modules! {
    "allocation" "allocators" "chart" "code" "costs" "cycles" "decisions" "details" "diagram" "dom" "frame"
    "functions" "graph" "layout" "list" "main" "panes" "pipeline" "program" "rejection" "state" "stages"
};

/// An explain page. It opens on the first target that is added.
#[derive(Debug, Default, Serialize)]
pub struct Page {
    title: String,
    sources: Vec<Source>,
    targets: Vec<Column>,
    run: Option<Run>,
    /// Why there is no run.
    unrun: String,
    rival: Option<Rival>,
}

/// The first target again, with another allocator.
#[derive(Debug, Serialize)]
struct Rival {
    /// That of the rest of the page, then this one's.
    allocators: [String; 2],
    dumps: Vec<FunctionDump>,
    run: Option<Run>,
}

#[derive(Debug, Serialize)]
struct Source {
    name: String,
    lines: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Column {
    name: &'static str,
    dumps: Vec<FunctionDump>,
    error: Option<String>,
}

impl Page {
    /// An empty page.
    pub fn new(title: &str) -> Page {
        Page { title: title.to_owned(), unrun: "it was not asked to".to_owned(), ..Page::default() }
    }

    /// Shows a file. No other file is read, whatever the program's debug information names.
    pub fn add_source(&mut self, name: &str, text: &str) {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect();
        self.sources.push(Source { name: name.to_owned(), lines });
    }

    /// Shows a target's stages, or why it has none.
    pub fn add_target(&mut self, target: Target, compilation: Result<Compilation, String>) {
        let (name, error) = (target.name(), compilation.as_ref().err().cloned());
        let dumps = compilation.map(|it| it.dumps).unwrap_or_default();
        self.targets.push(Column { name, dumps, error });
    }

    /// Shows the run of the Nyuzi target's program, or why there is none.
    pub fn set_run(&mut self, run: Result<Run, String>) {
        match run {
            Ok(run) => self.run = Some(run),
            Err(reason) => (self.run, self.unrun) = (None, reason),
        }
    }

    /// Sets the first target's code, from the first of `allocators`, beside what the second makes.
    pub fn set_rival(&mut self, allocators: [&str; 2], rival: Compilation, run: Option<Run>) {
        let allocators = allocators.map(str::to_owned);
        self.rival = Some(Rival { allocators, dumps: rival.dumps, run });
    }

    /// The page, which needs no other file and no network.
    pub fn to_html(&self) -> String {
        let module = |&(name, text): &(&str, &str)| {
            (format!("#{name}"), format!("data:text/javascript;base64,{}", STANDARD.encode(text)))
        };
        let imports: BTreeMap<_, _> = MODULES.iter().map(module).collect();
        let data = serde_json::to_string(&Data { page: self, files: self.files() });
        format!(
            include_str!("page/page.html"),
            version = env!("CARGO_PKG_VERSION"),
            style = include_str!("page/page.css"),
            imports = json!({ "imports": imports }),
            // In JSON this can only be in a string, and without it nothing ends the element.
            data = data.expect("a page has only plain data").replace('<', "\\u003c"),
        )
    }

    /// The source that each file name in the dumps stands for. A front end may have spelled the
    /// path otherwise, or in another folder.
    fn files(&self) -> Vec<(&str, usize)> {
        let dumps = self.targets.iter().flat_map(|target| &target.dumps);
        let dumps = dumps.chain(self.rival.iter().flat_map(|rival| &rival.dumps));
        let names: BTreeSet<_> = dumps.flat_map(FunctionDump::files).collect();
        let find = |name: &str| {
            let sources = || self.sources.iter().map(|source| Path::new(&source.name));
            let (path, exact) = (Path::new(name), sources().position(|it| it == Path::new(name)));
            exact
                .or_else(|| sources().position(|it| it.ends_with(path) || path.ends_with(it)))
                .or_else(|| sources().position(|it| it.file_name() == path.file_name()))
        };
        names.into_iter().filter_map(|name| Some((name, find(name)?))).collect()
    }
}

#[derive(Serialize)]
struct Data<'a> {
    #[serde(flatten)]
    page: &'a Page,
    files: Vec<(&'a str, usize)>,
}
