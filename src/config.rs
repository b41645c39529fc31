//! `trilane config`.

use std::process::ExitCode;

use trilane_runtime::{CostTable, Error};

use crate::{Registry, machine, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the default table of energy and area instead, to edit for --costs
    #[arg(long)]
    show_costs: bool,
    #[command(flatten)]
    machine: machine::Description,
}

pub fn config(arguments: Arguments, registry: &Registry) -> Result<ExitCode, Error> {
    let text = if arguments.show_costs {
        CostTable::DEFAULT
    } else {
        let machine = arguments.machine.config()?;
        registry.policies.check(&machine).map_err(Error::Request)?;
        &machine.describe()
    };
    output::print(text.as_bytes()).map(|()| ExitCode::SUCCESS)
}
