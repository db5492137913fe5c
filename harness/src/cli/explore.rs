//! `fluxquake explore`.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::Session;
use super::generated::Generated;
use super::output::Output;
use super::selection::Selection;
use crate::explore::{Audience, Explorer, Reproducer, Shelf};
use crate::model::text::{Span, printable};
use crate::model::verdict::Exit;
use crate::report::exploration;
use crate::results::Shard;

/// The catalogue's theme of scenarios without faults.
const WORKLOADS: &str = "workloads";
const HELM_WORKLOADS: &str = "helm-workloads";
pub const MAX_BUDGET: Duration = Duration::from_hours(366 * 24);
/// How often progress is printed where it cannot be drawn.
const LOG_INTERVAL: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
#[command(mut_arg("what", |what| what.help("The scenarios to add faults to, as for `run`. Default: workloads, or helm-workloads with --helm")))]
#[command(mut_arg("seed", |seed| seed.help("Decides the order of plans that are equally promising, and the generated workloads")))]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// How long to search, once the programs are installed. The search may take up to 10% longer.
    #[arg(long, value_name = "TIME", default_value = "5m")]
    budget: Span,
    /// Where to write findings. Earlier findings in that folder are kept.
    #[arg(long, value_name = "DIR", default_value = "fluxquake-findings")]
    out: PathBuf,
    #[command(flatten)]
    generated: Generated,
    /// Try only part I of N of the plans, counted from 1.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How many runs to make side by side. Default: what the machine's cores and memory allow.
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long one step may take at most.
    #[arg(long, value_name = "TIME", default_value = "2m")]
    timeout: Span,
}

pub async fn run(mut args: Args, session: &Session) -> Result<Exit> {
    ensure!(!args.budget.0.is_zero(), "--budget has to be more than zero");
    ensure!(args.budget.0 <= MAX_BUDGET, "--budget is too long: it may be at most a year");
    if args.selection.what.is_empty() && !args.generated.are_all_there_is(&args.selection) {
        let theme = if args.selection.asks_for_helm() { HELM_WORKLOADS } else { WORKLOADS };
        args.selection.what.push(theme.into());
    }
    let plans = args.generated.plans(&args.selection, &session.tools, true, |it| vec![it.clone()]);
    let (plans, _) = session.unless_interrupted(plans).await?;
    args.generated.announce(&plans, session);
    let explorer = Explorer {
        budget: args.budget.0,
        seed: args.generated.seed,
        shard: args.shard.unwrap_or(Shard::WHOLE),
        jobs: args.jobs.map(NonZeroUsize::get),
        timeout: args.timeout.0,
        shelf: Shelf::at(&args.out, exploration::finding)?,
        audience: Box::new(Terminal::new(session, args.budget)),
        interrupt: session.interrupt.clone(),
    };
    let whole = explorer.explore(&plans, &session.tools).await?;
    let page = explorer.shelf.put_summary(&whole, &exploration::page(&whole))?;
    drop(explorer);
    let summary = exploration::summary(&whole);
    session.output.either(format_args!("\n{summary}\nwhat was covered: {}", page.display()), json!(whole));
    Ok(whole.exit())
}

struct Terminal {
    bar: ProgressBar,
    output: Output,
    last_logged: Cell<Instant>,
}

impl Terminal {
    fn new(session: &Session, budget: Span) -> Self {
        let bar = ProgressBar::new_spinner().with_prefix(budget.to_string()).with_finish(ProgressFinish::AndClear);
        Self { bar: session.bars.add(bar), output: session.output, last_logged: Cell::new(Instant::now()) }
    }
}

impl Audience for Terminal {
    fn began(&self) {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} of {prefix}   {wide_msg}");
        self.bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        self.bar.reset_elapsed();
        self.bar.enable_steady_tick(Duration::from_millis(100));
    }

    fn progress(&self, what: String) {
        if self.bar.is_hidden() && self.last_logged.get().elapsed() >= LOG_INTERVAL {
            self.last_logged.set(Instant::now());
            self.output.say(format_args!("{}s of {}   {what}", self.bar.elapsed().as_secs(), self.bar.prefix()));
        }
        self.bar.set_message(what);
    }

    fn found(&self, Reproducer { check, workload, run, .. }: &Reproducer) {
        let line = format!("{check}   {workload}   {}   after {}s", run.setting(), self.bar.elapsed().as_secs());
        self.bar
            .suspend(|| self.output.say(format_args!("{} {}", console::style("FOUND").red().bold(), printable(&line))));
    }
}
