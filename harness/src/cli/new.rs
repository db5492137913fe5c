//! `fluxquake new`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::output::Output;
use crate::model::text::path_word;
use crate::model::verdict::Exit;

const STARTER: &str = include_str!("starter.yaml");

#[derive(clap::Args)]
pub struct Args {
    /// The file to write. `.yaml` is added unless the name ends in `.yaml` or `.yml`.
    name: String,
}

pub fn run(Args { name }: &Args, output: Output) -> Result<Exit> {
    ensure!(!name.is_empty() && !name.ends_with('/'), "`{name}` does not name a file");
    let path = PathBuf::from(if name.ends_with(".yaml") || name.ends_with(".yml") {
        name.clone()
    } else {
        format!("{name}.yaml")
    });
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(&path)?.write_all(STARTER.as_bytes())
    };
    match write() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => bail!("{} already exists", path.display()),
        written => written.with_context(|| format!("cannot write {}", path.display()))?,
    }
    let word = path_word(&path);
    output.either(format_args!("Wrote {word}. Try it with: fluxquake run {word}"), json!({"scenario": path}));
    Ok(Exit::Success)
}
