//! The libraries that `-l` names.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, SourceOptions, native};

/// Those whose part trilane plays, or which native code always has.
const BUILT_IN: [&str; 16] = [
    "c",
    "m",
    "dl",
    "rt",
    "pthread",
    "stdc++",
    "gcc",
    "gcc_s",
    "atomic",
    "omp",
    "gomp",
    "iomp5",
    "cuda",
    "cudart",
    "cudart_static",
    "cudadevrt",
];
const OPENCL: &str = "OpenCL";

/// What native code needs besides its objects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Libraries {
    pub has_opencl: bool,
    /// Paths, or names for the system's loader to look for.
    pub shared: Vec<PathBuf>,
}

impl Libraries {
    /// Finds the libraries of `options`. Those that are linked as inputs are given apart.
    pub fn find(options: &SourceOptions) -> (Libraries, Vec<PathBuf>) {
        let (mut found, mut inputs) = (Libraries::default(), Vec::new());
        for name in options.libraries.iter().filter(|it| !BUILT_IN.contains(&it.as_str())) {
            let files = ["a", "so"].map(|extension| format!("lib{name}.{extension}"));
            let mut paths = options
                .library_folders
                .iter()
                .flat_map(|folder| files.iter().map(|it| folder.join(it)));
            match paths.find(|it| it.is_file()) {
                _ if name == OPENCL => found.has_opencl = true,
                Some(path) if is_shared_object(&path) => {
                    found.shared.push(std::path::absolute(&path).unwrap_or(path))
                }
                Some(path) => inputs.push(path),
                None => found.shared.push(files[1].clone().into()),
            }
        }
        (found, inputs)
    }

    pub fn extend(&mut self, more: Libraries) {
        self.has_opencl |= more.has_opencl;
        self.shared.extend(more.shared);
    }

    /// The first that only native code can have.
    pub fn first(&self) -> Option<String> {
        self.has_opencl
            .then(|| format!("-l{OPENCL}"))
            .or(self.shared.first().map(|it| it.display().to_string()))
    }

    /// Loads the shared ones into this process.
    pub fn open(&self) -> Result<(), Error> {
        self.shared.iter().try_for_each(|path| native::open_library(path).map_err(Error::at(path)))
    }
}

/// `trilane cc -shared` writes a file of its own kind under such a name.
fn is_shared_object(path: &std::path::Path) -> bool {
    let mut magic = [0; 4];
    _ = std::fs::File::open(path)
        .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut magic));
    magic == *b"\x7fELF"
}
