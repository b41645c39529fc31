//! The choices that can be undone, to see what each is worth.

#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    /// Whether a web's weight counts loads and stores, or only the distance to its next use.
    pub weighs_cost: bool,
    /// Whether spills and reloads move out of loops and onto cold paths.
    pub splits_at_loops: bool,
    pub hints: bool,
    pub coalesce: bool,
    pub rematerialize: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            weighs_cost: true,
            splits_at_loops: true,
            hints: true,
            coalesce: true,
            rematerialize: true,
        }
    }
}

impl Options {
    /// With some `KEY=VALUE` settings.
    pub fn changed(mut self, settings: &[&str]) -> Result<Options, String> {
        let mut table = [
            ("spill", ["weight", "furthest"], &mut self.weighs_cost),
            ("split", ["loops", "conflict"], &mut self.splits_at_loops),
            ("hints", ["on", "off"], &mut self.hints),
            ("coalesce", ["on", "off"], &mut self.coalesce),
            ("remat", ["on", "off"], &mut self.rematerialize),
        ];
        for setting in settings {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            let Some((_, values, field)) =
                table.iter_mut().find(|row| row.0 == key && row.1.contains(&value))
            else {
                let known = table.map(|(key, values, _)| format!("{key}={}", values.join("|")));
                return Err(format!(
                    "`{setting}` is none of {}",
                    known.join(", ") + ", choice=NAME, log=FILE, advisor=COMMAND"
                ));
            };
            **field = value == values[0];
        }
        Ok(self)
    }
}
