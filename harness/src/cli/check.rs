//! `fluxquake check`.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::output::{Output, complain};
use crate::model::text::count;
use crate::model::verdict::Exit;
use crate::scenario::catalogue;

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files, or folders of them.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let loaded = catalogue::on_disk(&args.files)?.into_iter();
    let (valid, errors): (Vec<_>, Vec<_>) =
        loaded.map(|it| it.map(|scenario| scenario.selector).map_err(|why| why.to_string())).partition_result();
    errors.iter().for_each(|error| complain(&format!("{error}\n")));
    let text = format!("{} valid, {} refused", count(valid.len(), "scenario"), errors.len());
    output.either(text, json!({"valid": valid, "errors": errors}));
    Ok(if errors.is_empty() { Exit::Success } else { Exit::NoVerdict })
}
