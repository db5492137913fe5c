//! `fluxquake tools`: the cache of installed programs.

use std::fmt::Write as _;
use std::process::ExitCode;

use clap::ValueEnum;
use console::style;
use indicatif::HumanBytes;
use serde_json::json;

use super::output::Output;
use crate::lab::cluster::kind::engine;
use crate::lab::workspace::dir;
use crate::model::backend::Backend;
use crate::model::text::count;
use crate::model::version::{Component, Spec};
use crate::tools::{Cleaned, Diagnosis, Installed, Severity, Tools};

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand, Debug)]
enum Command {
    /// Install a program if needed, and print its path
    Path {
        /// A component and its version, such as kustomize=v1.9.6; a bare component means its default
        #[arg(value_name = "C=SPEC", value_parser = parse_choice)]
        choice: (Component, Spec),
    },
    /// Show the installed programs
    List,
    /// Remove derived data, and what killed runs and installs left behind, kind clusters included
    Clean {
        /// Remove the installed programs too
        #[arg(long)]
        all: bool,
    },
    /// Link this program into the plugin folder of the flux CLI, so that `flux quake` runs it
    Plugin,
    /// Check that this machine has what runs need
    Doctor {
        /// With `kind`, a missing Docker engine is a problem and not just a note
        #[arg(long, value_enum, default_value_t)]
        backend: Backend,
    },
}

pub async fn run(args: Args, tools: &Tools, output: Output) -> anyhow::Result<ExitCode> {
    let mut healthy = true;
    let (object, text) = match args.command {
        Command::Path { choice: (component, spec) } => {
            let path = tools.path(component, &spec).await?.display().to_string();
            (json!({"component": component, "version": spec, "path": path}), format!("{path}\n"))
        }
        Command::List => {
            let programs = tools.installed()?;
            let cache = tools.cache_dir().display().to_string();
            (json!({"cache": cache, "programs": serde_json::to_value(&programs)?}), listing(&programs, &cache)?)
        }
        Command::Clean { all } => {
            let mut cleaned = tools.clean(all)?;
            cleaned.removed.extend(crate::lab::sweep());
            (serde_json::to_value(&cleaned)?, cleaning(&cleaned)?)
        }
        Command::Plugin => {
            let link = crate::tools::plugin::link()?;
            (json!({"plugin": link}), format!("linked {}; `flux quake` works from flux v2.9 on", link.display()))
        }
        Command::Doctor { backend } => {
            let mut findings = tools.examine().await;
            findings.push(dir::examine());
            findings.extend(
                engine::examine(if backend == Backend::Kind { Severity::Problem } else { Severity::Note }).await,
            );
            healthy = findings.iter().all(|finding| finding.health != Severity::Problem);
            (json!({"ok": healthy, "checks": findings}), findings.iter().map(finding).collect())
        }
    };
    output.either(text.trim_end_matches('\n'), object);
    Ok(ExitCode::from(if healthy { 0 } else { 2 }))
}

fn parse_choice(text: &str) -> anyhow::Result<(Component, Spec)> {
    let (name, spec) = text.split_once('=').map_or((text, None), |(name, spec)| (name, Some(spec)));
    let Ok(component) = Component::from_str(name, false) else {
        anyhow::bail!("`{name}` is not a component; choose from {}", Component::ALL.map(Component::name).join(", "));
    };
    Ok((component, spec.map_or_else(|| Ok(component.default_spec()), str::parse)?))
}

fn listing(programs: &[Installed], cache: &str) -> anyhow::Result<String> {
    let names = programs.iter().map(|program| program.name.len()).max().unwrap_or(0);
    let versions = programs.iter().map(|program| program.version.len()).max().unwrap_or(0);
    let mut text = String::new();
    for Installed { name, version, origin, bytes, .. } in programs {
        writeln!(text, "{name:names$}  {version:versions$}  {origin:7}  {:>10}", HumanBytes(*bytes).to_string())?;
    }
    let total = HumanBytes(programs.iter().map(|program| program.bytes).sum());
    writeln!(text, "{}, {total}, in {cache}", count(programs.len(), "install"))?;
    Ok(text)
}

fn cleaning(cleaned: &Cleaned) -> anyhow::Result<String> {
    let mut text = String::new();
    for path in &cleaned.busy {
        writeln!(text, "left {}, which an install is using", path.display())?;
    }
    writeln!(text, "removed {}, {}", count(cleaned.removed.len(), "folder"), HumanBytes(cleaned.bytes))?;
    Ok(text)
}

fn finding(Diagnosis { check, health, detail }: &Diagnosis) -> String {
    let health = match health {
        Severity::Ok => style("ok").green(),
        Severity::Note => style("note").yellow(),
        Severity::Problem => style("problem").red(),
    };
    format!("{health:7}  {check:7}  {detail}\n")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("source=1.10.1", Some((Component::Source, "v1.10.1")))]
    #[case("flux=./a=b", Some((Component::Flux, "./a=b")))]
    #[case("kubernetes", Some((Component::Kubernetes, "v1.34.3")))]
    #[case("helm", Some((Component::Helm, "v1.5.5")))]
    #[case("notification=v1.0.0", None)]
    #[case("flux=", None)]
    fn reads_a_choice(#[case] text: &str, #[case] expected: Option<(Component, &str)>) {
        assert_eq!(parse_choice(text).ok(), expected.map(|(component, spec)| (component, spec.parse().unwrap())));
    }
}
