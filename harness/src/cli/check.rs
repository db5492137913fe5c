//! `fluxquake check`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use crate::model::text::{count, printable};
use crate::model::verdict::Exit;
use crate::scenario::catalogue;

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files, or folders of them.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let (mut valid, mut errors) = (Vec::new(), Vec::new());
    for path in &args.files {
        for loaded in catalogue::on_disk(path)? {
            match loaded {
                Ok(scenario) => valid.push(scenario.selector),
                Err(invalid) => errors.push(invalid.to_string()),
            }
        }
    }
    for error in &errors {
        eprintln!("{} {}\n", console::style("error:").for_stderr().red().bold(), printable(error));
    }
    let text = format!("{} valid, {} refused", count(valid.len(), "scenario"), errors.len());
    output.either(text, json!({"valid": valid, "errors": errors}));
    Ok(if errors.is_empty() { Exit::Success } else { Exit::NoVerdict })
}
