//! Tries plans on recorded workloads, side by side: every single fault, and then pairs of harmless ones.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::Mutex;

use super::fault::Fault;
use super::findings::Findings;
use super::workload::{Reading, Workload};
use super::{Coverage, Explorer, Trial, Verdict, order, plan};

/// About what shrinking one finding takes.
const RUNS_TO_SHRINK: u32 = 18;

/// A workload, and what has been tried on it.
pub struct Subject<'a> {
    pub workload: &'a Workload,
    pub coverage: RefCell<&'a mut Coverage>,
}

pub struct Search<'a> {
    explorer: &'a Explorer,
    deadline: Instant,
    began: Instant,
    plans: Cell<u32>,
    /// Held while one is confirmed, so that plans with the same symptom wait to hear of it.
    findings: Mutex<Findings<'a>>,
    found: Cell<usize>,
    is_over: Cell<bool>,
}

impl<'a> Search<'a> {
    pub fn new(explorer: &'a Explorer, deadline: Instant) -> Self {
        let findings = Mutex::new(Findings::new(&explorer.shelf, &*explorer.audience));
        let (plans, found, is_over) = Default::default();
        Self { explorer, deadline, began: Instant::now(), plans, findings, found, is_over }
    }

    pub async fn run(self, subjects: &[Subject<'a>], jobs: usize) -> Result<Findings<'a>> {
        let singles = order::singles(subjects.iter().flat_map(|it| self.singles(it)).collect(), self.explorer.seed);
        let total = singles.len();
        let harmless = RefCell::new(Vec::new());
        self.each(singles.into_iter(), jobs, async |(subject, fault)| {
            self.announce(&format!("of {total} single faults"));
            let verdict = self.attempt(subject, std::slice::from_ref(&fault)).await?;
            subject.coverage.borrow_mut().untried.entry(fault.sort()).and_modify(|left| *left -= 1);
            harmless.borrow_mut().extend((verdict == Verdict::Harmless).then_some((subject, fault)));
            Ok(())
        })
        .await?;

        let mut harmless = harmless.into_inner();
        // They ended in any order, and the seed alone is to decide.
        harmless.sort_by_cached_key(|(subject, fault)| key(subject.workload, fault));
        fastrand::Rng::with_seed(self.explorer.seed).shuffle(&mut harmless);
        let pairs = order::pairs(&harmless).filter(|((first, a), (second, b))| {
            std::ptr::eq(*first, *second) && first.workload.survey.are_neighbours(a.step(), b.step())
        });
        self.each(pairs, jobs, async |((subject, first), (_, second))| {
            self.announce("with pairs of faults");
            self.attempt(subject, &[first.clone(), second.clone()]).await.map(drop)
        })
        .await?;
        Ok(self.findings.into_inner())
    }

    /// This shard's single faults for a workload, all of them noted as untried.
    fn singles<'s>(&self, subject: &'s Subject<'a>) -> Vec<(&'s Subject<'a>, plan::Single)> {
        let (mut derived, mut coverage) = (plan::derive(&subject.workload.survey), subject.coverage.borrow_mut());
        // Dry runs are recorded in any order.
        derived.singles.sort_by_cached_key(|single| key(subject.workload, &single.fault));
        derived.singles.retain(|single| self.explorer.shard.owns(&key(subject.workload, &single.fault)));
        (coverage.requests, coverage.equivalent) = (subject.workload.survey.sites.len(), derived.equivalent);
        derived.singles.iter().for_each(|single| *coverage.untried.entry(single.fault.sort()).or_default() += 1);
        derived.singles.into_iter().map(|single| (subject, single)).collect()
    }

    async fn each<T>(
        &self,
        plans: impl Iterator<Item = T>,
        jobs: usize,
        work: impl AsyncFn(T) -> Result<()>,
    ) -> Result<()> {
        stream::iter(plans.take_while(|_| self.has_time()))
            .map(|plan| work(plan))
            .buffer_unordered(jobs)
            .try_collect()
            .await
    }

    /// Leaves time to shrink what has been found, but never more than was spent on the search.
    fn has_time(&self) -> bool {
        let spent = self.began.elapsed();
        let runs = RUNS_TO_SHRINK.saturating_mul(self.found.get().try_into().unwrap_or(u32::MAX));
        let reserve = spent.checked_div(self.plans.get()).map_or(Duration::ZERO, |each| each * runs).min(spent);
        // The reserve can fall again, and pairs must not then begin while single faults are left.
        self.is_over.update(|was| was || Instant::now() + reserve >= self.deadline);
        !self.is_over.get() && !self.explorer.interrupt.is_cancelled()
    }

    async fn attempt(&self, subject: &Subject<'a>, faults: &[Fault]) -> Result<Verdict> {
        let (verdict, findings, message) = match subject.workload.judge(faults).await {
            Err(error) => (Verdict::Error, Vec::new(), Some(format!("{error:#}"))),
            Ok(Reading::NotReached) => (Verdict::NotReached, Vec::new(), None),
            Ok(Reading::Symptoms(cases)) if cases.is_empty() => (Verdict::Harmless, Vec::new(), None),
            Ok(Reading::Symptoms(cases)) => {
                let mut all = self.findings.lock().await;
                let (findings, unexplained) = all.add(&cases, subject.workload).await?;
                self.found.set(all.count());
                let verdict = if unexplained.is_some() { Verdict::Unconfirmed } else { Verdict::Harmful };
                (verdict, findings, unexplained)
            }
        };
        self.plans.update(|plans| plans + 1);
        let faults =
            faults.iter().map(|fault| format!("{fault}, in {}", subject.workload.step(fault.step()))).collect();
        subject.coverage.borrow_mut().tried.push(Trial { faults, verdict, findings, message });
        Ok(verdict)
    }

    fn announce(&self, stage: &str) {
        let found = crate::model::text::count(self.found.get(), "finding");
        self.explorer.audience.progress(format!("tried {} {stage}, {found}", self.plans.get()));
    }
}

/// The same on every machine.
fn key(workload: &Workload, fault: &Fault) -> String {
    format!("{} {} {fault}", workload.name(), fault.step())
}
