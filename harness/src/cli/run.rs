//! `fluxquake run`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::Session;
use super::progress::Progress;
use crate::catalogue;
use crate::lab::{Backend, Lab, Pool};
use crate::report::terminal;
use crate::run::{Batch, Plan, Settings, Shard, Store, results_json};
use crate::text::{Span, shell_word};
use crate::verdict::Exit;
use crate::version::{Component, Spec, Versions};

/// A lab takes more than half a gigabyte.
const MAX_KEPT: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, names from the catalogue, or upstream issues (1664, kc#1664). Default: the catalogue.
    what: Vec<String>,
    #[command(flatten)]
    versions: VersionLists,
    /// Where the cluster runs.
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    /// How many runs to make side by side. Default: what the machine's cores and memory allow.
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Make each run N times.
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Make only part I of N of the runs, counted from 1.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Where to save results, histories and logs. Default: a new folder in the cache.
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Leave the lab up after the run, until Ctrl-C, and print how to reach it.
    #[arg(long)]
    keep: bool,
    /// Give each run a new cluster, instead of resetting a used one.
    #[arg(long)]
    fresh: bool,
    /// Judge as if no scenario declared anything as known.
    #[arg(long)]
    ignore_known: bool,
    /// How long one step may take.
    #[arg(long, value_name = "TIME", default_value = "2m")]
    timeout: Span,
}

#[derive(clap::Args)]
struct VersionLists {
    /// kustomize-controller: a release (v1.9.6), a program (./bin/manager[@v1.9.6]) or image:REF. A list makes a matrix.
    #[arg(long, value_name = "SPEC", value_delimiter = ',', default_values_t = [Component::Kustomize.default_spec()])]
    kustomize: Vec<Spec>,
    /// source-controller, likewise.
    #[arg(long, value_name = "SPEC", value_delimiter = ',', default_values_t = [Component::Source.default_spec()])]
    source: Vec<Spec>,
    /// The flux CLI, likewise.
    #[arg(long, value_name = "SPEC", value_delimiter = ',', default_values_t = [Component::Flux.default_spec()])]
    flux: Vec<Spec>,
    /// Kubernetes, likewise.
    #[arg(long, value_name = "SPEC", value_delimiter = ',', default_values_t = [Component::Kubernetes.default_spec()])]
    kubernetes: Vec<Spec>,
}

impl VersionLists {
    /// Every combination, each once.
    fn matrix(&self) -> Vec<Versions> {
        let lists = [&self.kustomize, &self.source, &self.flux, &self.kubernetes];
        Component::ALL.into_iter().zip(lists).fold(vec![Versions::default()], |matrix, (component, specs)| {
            let distinct = || specs.iter().enumerate().filter(|(at, spec)| !specs[..*at].contains(spec));
            matrix
                .iter()
                .flat_map(|row| distinct().map(|(_, spec)| row.clone().with(component, spec.clone())))
                .collect()
        })
    }
}

impl Args {
    fn plans(&self) -> Result<Vec<Plan>> {
        let (matrix, mut plans) = (self.versions.matrix(), Vec::new());
        for scenario in catalogue::select(&self.what)?.into_iter().map(Arc::new) {
            for versions in &matrix {
                plans.extend((1..=self.repeat.get()).map(|repetition| Plan {
                    scenario: scenario.clone(),
                    backend: self.backend,
                    versions: versions.clone(),
                    repetition,
                }));
            }
        }
        Ok(match self.shard {
            Some(shard) => shard.select(plans),
            None => plans,
        })
    }
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let began = Instant::now();
    let plans = args.plans()?;
    let planned = plans.len();
    ensure!(planned > 0, "this shard has no runs");
    ensure!(
        !args.keep || planned <= MAX_KEPT,
        "--keep leaves at most {MAX_KEPT} labs up, and these are {planned} runs"
    );
    let jobs = args.jobs.map_or_else(|| args.backend.default_jobs(), NonZeroUsize::get);
    let batch = Arc::new(Batch {
        tools: session.tools.clone(),
        settings: Settings {
            jobs,
            timeout: args.timeout.0,
            ignore_known: args.ignore_known,
            keep: args.keep,
            fresh: args.fresh,
        },
        store: match &args.results {
            Some(folder) => Store::at(folder)?,
            None => Store::rotating(&session.tools.cache_dir().join("results"))?,
        },
        observer: Box::new(Progress::new(session.bars.clone(), session.output, !args.what.is_empty())),
        interrupt: session.interrupt.clone(),
        kept: Mutex::default(),
        pool: Pool::default(),
    });

    let runs = batch.run(plans).await?;
    ensure!(!runs.is_empty(), "interrupted");
    batch.store.save_results(&runs)?;
    let summary = terminal::summary(&runs, began.elapsed().as_secs_f64());
    session.output.either(format_args!("\n{summary}\nresults: {}", batch.store.root().display()), results_json(&runs));
    let exit = match Exit::of(runs.iter().map(|run| run.outcome)) {
        Exit::Success if runs.len() < planned => Exit::NoVerdict,
        exit => exit,
    };

    let kept = std::mem::take(&mut *batch.kept.lock());
    visit(kept, session).await?;
    Ok(exit)
}

/// The proxy and the git server live in this process, so it stays for as long as the labs do.
async fn visit(kept: Vec<(String, Arc<Lab>)>, session: &Session) -> Result<()> {
    for (label, lab) in &kept {
        let word = |path: PathBuf| shell_word(&path.display().to_string());
        let (kubeconfig, bin) = (word(lab.visitor_kubeconfig()?), word(lab.path().join("bin")));
        session.output.say(format_args!(
            "\n{label}\n  export KUBECONFIG={kubeconfig} PATH={bin}:\"$PATH\"\n  kubectl get configmaps --all-namespaces\n  \
             flux get kustomizations\n  git clone {}\n  logs: {}",
            lab.git.url(),
            word(lab.path().join("logs")),
        ));
    }
    if !kept.is_empty() {
        session.output.say("\nUse these in another terminal. Ctrl-C takes it all down.");
        session.interrupt.cancelled().await;
    }
    for (_, lab) in kept {
        lab.close(None).await;
    }
    Ok(())
}
