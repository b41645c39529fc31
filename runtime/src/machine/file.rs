//! Machine files: the user's, and those that come with trilane.

use std::path::Path;

use trilane_isa::nyuzi::config::Config;

use crate::Error;

/// Applies the settings of the file at `path`; or, if there is none, of our machine of that name.
pub fn apply_machine_file(machine: &mut Config, path: &Path) -> Result<(), Error> {
    let text = match Config::named().find(|it| path == Path::new(it.0)) {
        Some((_, text)) if !path.is_file() => text.to_owned(),
        _ => crate::files::read_to_string(path).map_err(|cause| {
            let names = Vec::from_iter(Config::named().map(|it| it.0)).join(", ");
            let is_name = path.extension().is_none() && !path.exists();
            Error::at(path)(if is_name {
                format!("{cause}; the machines with names are: {names}")
            } else {
                cause.to_string()
            })
        })?,
    };
    Ok(machine.apply_toml(&path.to_string_lossy(), &text)?)
}
