//! The project's own jobs. Each has a file.

mod archive;
mod bench;
mod engine;
mod faulty;
mod generate;
mod helm;
mod image;
mod kind;
mod mutants;
mod nightly;
mod parity;
mod saved;
mod test;
mod trust;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Cmd, Shell, cmd};

use self::engine::Engine;
use self::saved::Saved;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Job {
    /// Format, lints, unit tests, generated files, then real runs.
    Test,
    /// A few real runs on kind.
    Kind(Engine),
    /// The last part of `kind`: build the image of a release, and rehearse in it.
    Image(Engine),
    /// The real runs that need helm-controller, on two versions of it.
    Helm(helm::Options),
    /// The whole catalogue on both backends, which have to agree.
    Parity(Long),
    /// The nightly matrix, into results/.
    Nightly(Long),
    /// The catalogue ten times, shuffled and under load.
    Trust(Saved),
    /// Break the judge with cargo-mutants, and disable each fault in turn. A test has to notice each.
    Mutants {
        /// Default: both.
        only: Option<mutants::Part>,
        /// For `cargo mutants`.
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// Make a controller that ignores one field, annotation or flag, for each of those. The gate has to block each.
    Faulty {
        /// Only those whose names contain one of these.
        only: Vec<String>,
        /// Gate with 60 generated workloads in place of the catalogue, and only the fields of a Kustomization.
        #[arg(long)]
        generated: bool,
        /// The program to gate with, in place of a release build.
        #[arg(long)]
        fluxquake: Option<PathBuf>,
    },
    /// Measure speed and memory.
    Bench(bench::Options),
    /// The part of `bench` that runs where the engine is.
    #[command(hide = true)]
    Peer { fluxquake: PathBuf },
    /// Build the archive that a release publishes. It needs musl-gcc.
    Archive(archive::Options),
    /// Rewrite the files that follow from the program.
    Generate {
        /// Only fail if one is stale.
        #[arg(long)]
        check: bool,
    },
}

const INSTALL_FROM: &str = "FLUXQUAKE_INSTALL_FROM";

#[derive(clap::Args)]
struct Long {
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    saved: Saved,
}

fn main() -> Result<()> {
    let job = Job::parse();
    let shell = Shell::new()?;
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    // No job contacts the host of a release, unless the variable asks for that.
    shell.set_var(INSTALL_FROM, shell.var_os(INSTALL_FROM).unwrap_or("packages".into()));
    match job {
        Job::Test => test::run(&shell),
        Job::Kind(engine) => kind::run(&shell, &build(&shell)?, &engine),
        Job::Image(engine) => image::test(&shell, &build(&shell)?, &engine),
        Job::Helm(options) => helm::run(&shell, &release(&shell)?, &options),
        Job::Parity(Long { engine, saved }) => parity::run(&shell, &release(&shell)?, &engine, &saved),
        Job::Nightly(Long { engine, saved }) => nightly::run(&shell, &release(&shell)?, &engine, &saved),
        Job::Trust(saved) => trust::run(&shell, &release(&shell)?, &saved),
        Job::Mutants { only, arguments } => mutants::run(&shell, only, &arguments),
        Job::Faulty { only, generated, fluxquake } => {
            let run = if generated { faulty::generated::run } else { faulty::run };
            run(&shell, &fluxquake.map_or_else(|| release(&shell), Ok)?, &only)
        }
        Job::Bench(options) => bench::run(&shell, &release(&shell)?, &options),
        Job::Peer { fluxquake } => bench::peer::run(&shell, &fluxquake),
        Job::Archive(options) => archive::run(&shell, &options),
        Job::Generate { check } => generate::run(&shell, &build(&shell)?, check),
    }
}

/// Builds `fluxquake` and returns its path. Without a test, Cargo would pick other features and compile all anew.
fn build(shell: &Shell) -> Result<PathBuf> {
    executable("fluxquake", cargo(shell, "build --locked --bin fluxquake --test layers"))
}

/// For the long jobs, which soon win back the time that it takes.
fn release(shell: &Shell) -> Result<PathBuf> {
    executable("fluxquake", cargo(shell, "build --locked --release"))
}

/// Runs a build, and returns the program that it made for the target of this name.
fn executable(target: &str, build: Cmd) -> Result<PathBuf> {
    let printed = build.arg("--message-format=json-render-diagnostics").read()?;
    let messages = printed.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut made = messages.filter(|message| message["target"]["name"] == target);
    made.find_map(|message| Some(message["executable"].as_str()?.into())).context("cargo built no program")
}

/// Without the variables that `cargo run` sets. Build scripts watch them, and would start over.
fn cargo<'s>(shell: &'s Shell, arguments: &str) -> Cmd<'s> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let of_this_package = names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"));
    of_this_package.fold(cmd!(shell, "cargo").args(arguments.split(' ')), Cmd::env_remove)
}
