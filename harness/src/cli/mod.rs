//! The command line. Each command has a file.

mod batch;
mod bisect;
mod check;
mod coverage;
mod explore;
mod gate;
mod generate;
mod generated;
mod list;
mod logging;
mod matrix;
mod new;
mod output;
mod overrides;
mod pages;
mod progress;
mod rehearse;
mod report;
mod run;
mod selection;
mod snapshot;
mod status;
mod tools;
mod visit;
mod workloads;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};
use indicatif::{MultiProgress, ProgressDrawTarget};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use self::output::Output;
use crate::model::verdict::Exit;
use crate::tools::Tools;

/// Chaos and regression tests for Flux, against real controllers on a real API server.
///
/// Exits with 0 if every verdict is as declared, 1 if one is not, and 2 if there is no verdict.
#[derive(Parser)]
#[command(name = "fluxquake", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// `json` prints one object on standard output and nothing else.
    #[arg(long, global = true, value_enum, default_value_t)]
    output: Output,
    /// Log each step, and what it waits for, to standard error. Pass it twice to log each request too.
    #[arg(long, short, global = true, action = clap::ArgAction::Count)]
    verbose: u8,

    #[command(flatten, next_help_heading = "Programs")]
    tools: crate::tools::Options,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run scenarios against real Flux controllers.
    Run(run::Args),
    /// Show what a change to your Flux repository will destroy, before it is merged.
    Rehearse(rehearse::Args),
    /// Save what a real cluster holds, for `rehearse --snapshot`. It changes nothing, and never reads a Secret.
    Snapshot(snapshot::Args),
    /// Find the release in which the failed checks change.
    Bisect(bisect::Args),
    /// Exit with 1 if a candidate fails a check that a baseline passes.
    Gate(gate::Args),
    /// Search for faults that do harm, and write each finding as a scenario.
    Explore(explore::Args),
    /// Merge saved results, and render them.
    Report(report::Args),
    /// Print a matrix file with its ranges replaced by the versions that they pick today.
    Matrix(matrix::Args),
    /// Show the scenarios of the catalogue.
    List(list::Args),
    /// Validate scenario files without a cluster.
    Check(check::Args),
    /// Write a starter scenario.
    New(new::Args),
    /// Print the kstatus of each object in a file.
    Status(status::Args),
    /// Manage the programs that runs need.
    Tools(tools::Args),
    /// Print the scenario schema, shell completions or a reference page, or write generated workloads.
    Generate(generate::Args),
}

/// What the commands that run labs share.
struct Session {
    tools: Arc<Tools>,
    bars: MultiProgress,
    output: Output,
    interrupt: CancellationToken,
}

impl Session {
    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        crate::run::unless_interrupted(&self.interrupt, work).await
    }
}

pub fn main() -> ExitCode {
    let command = Cli::command().bin_name(crate::tools::plugin::called_as());
    match command.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => {
            logging::start(cli.verbose);
            conclude(cli.output, dispatch(cli))
        }
        Err(misuse) if misuse.use_stderr() => misuse.exit(),
        Err(help) => {
            output::note_loss(help.print());
            conclude(Output::Text, Ok(ExitCode::SUCCESS))
        }
    }
}

fn conclude(output: Output, outcome: Result<ExitCode>) -> ExitCode {
    outcome.and_then(|exit| output::require_nothing_lost().map(|()| exit)).unwrap_or_else(|error| {
        let message = format!("{error:#}");
        output::complain(&message);
        if output == Output::Json {
            output::print_json(&serde_json::json!({"format": 1, "error": message, "runs": []}).to_string());
        }
        Exit::NoVerdict.into()
    })
}

fn dispatch(Cli { command, output, tools, .. }: Cli) -> Result<ExitCode> {
    match command {
        Command::List(args) => list::run(&args, output).map(Into::into),
        Command::Check(args) => check::run(&args, output).map(Into::into),
        Command::New(args) => new::run(&args, output).map(Into::into),
        Command::Status(args) => status::run(&args, output).map(Into::into),
        Command::Generate(args) => generate::run(&args, output).map(Into::into),
        Command::Run(args) => in_session(tools, output, async |session| run::run(args, session).await),
        Command::Rehearse(args) => in_session(tools, output, async |session| rehearse::run(args, session).await),
        Command::Snapshot(args) => in_session(tools, output, async |session| snapshot::run(args, session).await),
        Command::Report(args) => report::run(&args, output).map(Into::into),
        Command::Bisect(args) => in_session(tools, output, async |session| bisect::run(args, session).await),
        Command::Gate(args) => in_session(tools, output, async |session| gate::run(args, session).await),
        Command::Explore(args) => in_session(tools, output, async |session| explore::run(args, session).await),
        Command::Matrix(args) => in_session(tools, output, async |session| matrix::run(args, session).await),
        Command::Tools(args) => in_session(tools, output, async |session| {
            session.unless_interrupted(tools::run(args, &session.tools, output)).await
        }),
    }
}

fn in_session<E: Into<ExitCode>>(
    options: crate::tools::Options,
    output: Output,
    command: impl AsyncFnOnce(&Session) -> Result<E>,
) -> Result<ExitCode> {
    // Bars would be drawn over the log.
    let bars = if logging::is_on() {
        MultiProgress::with_draw_target(ProgressDrawTarget::hidden())
    } else {
        MultiProgress::new()
    };
    let session = Session {
        tools: Arc::new(Tools::open(options, bars.clone())?),
        bars,
        output,
        interrupt: CancellationToken::new(),
    };
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    // The labs need most of the cores, and spare workers would only wake each other.
    runtime.worker_threads(std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)));
    // An unoptimized build moves whole futures across the stack.
    let runtime = runtime.thread_stack_size(16 << 20).enable_all().build()?;
    let exit = runtime.block_on(async {
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signals, interrupt) = (signal(kind)?, session.interrupt.clone());
            tokio::spawn(async move { signals.recv().await.map(|()| interrupt.cancel()) });
        }
        command(&session).await.map(Into::into)
    });
    // A thread may still be waiting for another process's lock.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    exit
}
