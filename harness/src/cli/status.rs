//! `fluxquake status`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use super::output::{Output, print};
use crate::flux::health::{Expressions, HealthRules};
use crate::model::kstatus::{self, Health, Status};
use crate::model::object::Object;
use crate::model::text::printable;
use crate::model::verdict::Exit;
use crate::model::{json, yaml};
use crate::tools::input;

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON with any number of objects or Lists, or `-` for standard input.
    #[arg(long, short, value_name = "FILE", required = true)]
    file: Vec<PathBuf>,
    /// A YAML list in the shape of a Kustomization's `healthCheckExprs`, for the kinds that it names.
    #[arg(long, value_name = "FILE")]
    health_check_exprs: Option<PathBuf>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let rules = match &args.health_check_exprs {
        Some(path) => {
            with_text(path, |text| HealthRules::new(&yaml::parse::<Vec<Expressions>>(text)?).map_err(|e| anyhow!(e)))?
        }
        None => HealthRules::default(),
    };
    let mut judged: Vec<(String, Health)> = Vec::new();
    for path in &args.file {
        for object in with_text(path, objects)? {
            judged.push((name(&object, judged.len() + 1), health(&object, &rules)));
        }
    }
    if output == Output::Text {
        let width = judged.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(80);
        for (name, Health { status, message }) in &judged {
            print(printable(&format!("{name:width$}  {status:11}  {message}").replace('\n', " ")));
        }
    } else {
        let entry = |(name, health): &(String, Health)| json!({"object": name, "status": health.status, "message": health.message});
        output.either("", json!({"objects": judged.iter().map(entry).collect::<Vec<_>>()}));
    }
    Ok(Exit::Success)
}

fn with_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let is_input = path == Path::new("-");
    let bytes = if is_input { input::read_from(std::io::stdin()) } else { input::read(path) };
    let text = bytes.map_err(Into::into).and_then(|bytes| yaml::decode(bytes).map_err(|why| anyhow!(why)));
    let name = if is_input { "standard input".into() } else { path.display().to_string() };
    text.and_then(|text| read(&text)).with_context(|| format!("cannot read {name}"))
}

/// JSON values may follow each other with nothing in between, which YAML does not allow.
fn objects(text: &str) -> Result<Vec<Object>> {
    let documents = json::documents(text).map_err(anyhow::Error::msg)?.map_or_else(|| yaml::documents(text), Ok)?;
    let documents = documents.into_iter().flat_map(|document| match document {
        Value::Array(items) => items,
        other => vec![other],
    });
    Ok(documents.flat_map(yaml::unlisted).collect())
}

fn health(object: &Object, rules: &HealthRules) -> Health {
    if object.is_null() {
        return Status::Unknown.because("it is not an object");
    }
    rules.by_expression(object).unwrap_or_else(|| kstatus::of(object, SystemTime::now()))
}

fn name(object: &Object, position: usize) -> String {
    let id = object.id();
    if id.kind.is_empty() { format!("object {position}") } else { id.to_string() }
}
