//! Cuts features from generated workloads that fail. The model works out anew what each smaller one should do.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::join_all;
use itertools::Itertools;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::{Reducible, search};
use crate::explore::CONFIRMATIONS;
use crate::generator::{Feature, Features, Workload};
use crate::model::history::Cause;
use crate::results::{RunResult, file};
use crate::run::{self, Labs, PlannedRun, Player, Reuse};
use crate::tools::Tools;

pub struct Shrinker {
    /// No failure is taken up after this time.
    pub budget: Duration,
    /// `None` leaves it to the backend.
    pub jobs: Option<usize>,
    /// For each step.
    pub timeout: Duration,
    pub folder: PathBuf,
    pub interrupt: CancellationToken,
}

/// A failure, cut down.
#[derive(Debug, Serialize)]
pub struct Reduction {
    pub scenario: PathBuf,
    pub features: Features,
    /// The one that it was cut from, and then the other failures that have all its features.
    pub workloads: Vec<String>,
    /// Whether shrinking went on until nothing more could go.
    pub minimal: bool,
    /// One of the runs that confirmed it.
    pub run: RunResult,
}

impl Reducible for Workload {
    type Cut = Vec<Feature>;

    fn size(&self) -> usize {
        self.features.count()
    }

    fn cuts(&self, group: usize) -> Vec<Self::Cut> {
        self.features.iter().collect_vec().chunks(group).map(Vec::from).collect()
    }

    fn after(&self, cuts: &[&Self::Cut]) -> Self {
        self.without(|feature| cuts.iter().any(|cut| cut.contains(&feature)))
    }
}

impl Shrinker {
    /// Leaves out a failure that does not come again, or for which no time is left.
    pub async fn shrink(&self, failures: &[(&PlannedRun, &RunResult)], tools: &Tools) -> Result<Vec<Reduction>> {
        let (deadline, mut all) = (Instant::now() + self.budget, Vec::<Reduction>::new());
        for (plan, failure) in failures {
            let Some(workload) = &plan.workload else { continue };
            let explains =
                |it: &&mut Reduction| it.run.versions == plan.versions && workload.features.has_all(&it.features);
            if let Some(earlier) = all.iter_mut().find(explains) {
                earlier.workloads.push(failure.scenario.clone());
            } else if Instant::now() < deadline && !self.interrupt.is_cancelled() {
                let jobs = self.jobs.unwrap_or_else(|| run::default_jobs(plan.backend));
                let labs = Arc::new(Labs::new(jobs, self.interrupt.clone()));
                let player = labs.player(plan, &run::install(tools, std::slice::from_ref(plan)).await, self.timeout)?;
                let reduction = self.reduce(workload, failure, &player, deadline).await;
                labs.close().await;
                all.extend(reduction?);
            }
        }
        Ok(all)
    }

    async fn reduce(
        &self,
        workload: &Workload,
        failure: &RunResult,
        player: &Player,
        deadline: Instant,
    ) -> Result<Option<Reduction>> {
        let symptom = symptoms(failure).next();
        let reproduce = async |text: &str, reuse| {
            let scenario = || crate::scenario::from_text("scenario.yaml".into(), text).ok();
            let run = player.result(scenario()?, &player.play(scenario()?, reuse).await.ok()?).ok()?;
            Some(run).filter(|run| symptoms(run).any(|it| Some(it) == symptom))
        };
        let fails = async |it: &Workload| reproduce(&it.text(|_| true).ok()?, Reuse::Controllers).await;
        let shrunk = search(
            workload.clone(),
            async |it| fails(&it).await.is_some(),
            async |_| true,
            || Instant::now() < deadline,
        )
        .await;

        let Some(run) = fails(&shrunk.smallest).await else { return Ok(None) };
        let text = shrunk.smallest.text(|id| run.failed.first().is_some_and(|first| first == id))?;
        let runs = join_all((0..CONFIRMATIONS).map(|_| reproduce(&text, Reuse::Cluster))).await;
        let Some(mut run) = runs.into_iter().collect::<Option<Vec<_>>>().and_then(|mut runs| runs.pop()) else {
            return Ok(None);
        };
        let scenario = self.save(format!("{}-{:.8}.yaml", workload.name, crate::model::text::sha256(&text)), &text)?;
        run.again = run.again_from(&scenario);
        let (features, workloads) = (shrunk.smallest.features, vec![failure.scenario.clone()]);
        Ok(Some(Reduction { scenario, features, workloads, minimal: shrunk.is_minimal, run }))
    }

    fn save(&self, name: impl AsRef<Path>, text: &str) -> Result<PathBuf> {
        std::fs::create_dir_all(&self.folder)?;
        let path = self.folder.join(name);
        file::write(&path, text.as_bytes()).map(|()| path)
    }
}

/// The id of an invariant, or none for an expectation, whose id changes with the events. Then the cause.
fn symptoms(run: &RunResult) -> impl Iterator<Item = (Option<&str>, Cause)> {
    let findings = run.findings.iter().map(|it| (it.at.is_none().then_some(it.check.as_str()), &it.objects));
    findings.flat_map(|(invariant, objects)| objects.iter().map(move |harmed| (invariant, harmed.cause)))
}
