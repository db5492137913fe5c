//! `fluxquake generate workloads`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::generated::{HOW_MANY, fit};
use super::output::Output;
use crate::generator::{self, Pairs};
use crate::model::text::count;
use crate::model::verdict::Exit;
use crate::model::version::{Component, Spec, Versions};
use crate::results::file;

#[derive(clap::Args)]
pub struct Args {
    /// How many workloads to write.
    #[arg(value_name = "N", value_parser = clap::value_parser!(u32).range(HOW_MANY))]
    count: u32,
    /// The same seed gives the same workloads.
    #[arg(long, value_name = "S", default_value = "0")]
    seed: u64,
    /// Where to write the workloads.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The kustomize-controller that the workloads are for. They avoid its known bugs, and the fields that it lacks.
    #[arg(long, value_name = "SPEC", default_value_t = Component::Kustomize.default_spec())]
    kustomize: Spec,
    /// The source-controller that the workloads are for.
    #[arg(long, value_name = "SPEC", default_value_t = Component::Source.default_spec())]
    source: Spec,
    /// Let the workloads run into known bugs.
    #[arg(long)]
    ignore_known: bool,
}

pub fn write(
    Args { count: number, seed, out, kustomize, source, ignore_known }: &Args,
    output: Output,
) -> Result<Exit> {
    let fit = fit(
        &[Versions { kustomize: kustomize.clone(), source: source.clone(), ..Versions::default() }],
        !ignore_known,
    )?;
    let workloads: Vec<_> = generator::batch(*seed, *number as usize).iter().map(|it| it.fitted(&fit)).collect();
    let mut files = Vec::new();
    for workload in &workloads {
        let (path, text) = (out.join(format!("{}.yaml", workload.name)), workload.text(|_| true)?);
        let would_be_lost = fs::read(&path).is_ok_and(|old| old != text.as_bytes());
        ensure!(!would_be_lost, "{} exists, with other content; remove it or choose another --out", path.display());
        files.push((path, text));
    }
    fs::create_dir_all(out).with_context(|| format!("cannot write workloads to {}", out.display()))?;
    files.iter().try_for_each(|(path, text)| file::write(path, text.as_bytes()))?;

    let pairs = Pairs::of(workloads.iter().map(|workload| &workload.features));
    let paths: Vec<_> = files.iter().map(|(path, _)| path).collect();
    let text = format!("wrote {} to {}, with {pairs}", count(paths.len(), "workload"), out.display());
    output.either(text, json!({"seed": seed, "files": paths, "pairs": pairs}));
    Ok(Exit::Success)
}
