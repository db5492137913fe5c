//! Tries plans on recorded workloads, side by side: every single fault, and then pairs of harmless ones.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::{FutureExt, StreamExt, stream};
use tokio_util::sync::CancellationToken;

use super::case::Case;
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

impl Subject<'_> {
    fn note(&self, faults: &[Fault], verdict: Verdict, findings: Vec<PathBuf>, message: Option<String>) {
        let faults = faults.iter().map(|fault| format!("{fault}, in {}", self.workload.step(fault.step()))).collect();
        self.coverage.borrow_mut().tried.push(Trial { faults, verdict, findings, message });
    }
}

/// A plan that has shown symptoms, and waits for its turn to be confirmed.
struct Suspect<'s, 'a> {
    subject: &'s Subject<'a>,
    faults: Vec<Fault>,
    cases: Vec<Case>,
}

pub struct Search<'a> {
    explorer: &'a Explorer,
    deadline: Instant,
    /// It ends the runs under way.
    cutoff: &'a CancellationToken,
    began: Instant,
    plans: Cell<u32>,
    found: Cell<usize>,
    is_over: Cell<bool>,
}

impl<'a> Search<'a> {
    pub fn new(explorer: &'a Explorer, deadline: Instant, cutoff: &'a CancellationToken) -> Self {
        let (plans, found, is_over) = Default::default();
        Self { explorer, deadline, cutoff, began: Instant::now(), plans, found, is_over }
    }

    /// The search goes on while what it has come across is confirmed.
    pub async fn run(self, subjects: &[Subject<'a>], jobs: usize) -> Result<Findings<'a>> {
        let (suspects, queue) = unbounded();
        let search = self.try_plans(subjects, jobs, suspects).map(Ok);
        tokio::try_join!(search, self.confirm(queue, jobs)).map(|((), findings)| findings)
    }

    /// One at a time, so that a plan with the same symptom as an earlier one needs no runs of its own.
    /// `overtime` is how many may begin after the deadline.
    async fn confirm(
        &self,
        mut queue: UnboundedReceiver<Suspect<'_, 'a>>,
        mut overtime: usize,
    ) -> Result<Findings<'a>> {
        let mut all = Findings::new(&self.explorer.shelf, &*self.explorer.audience);
        while let Some(Suspect { subject, faults, cases }) = queue.next().await {
            let is_late = Instant::now() > self.deadline;
            if !is_late || overtime > 0 {
                let was_new = all.investigate(&cases, subject.workload).await?;
                overtime -= usize::from(was_new && is_late);
            }
            let (findings, unexplained) = all.attribute(&cases);
            self.found.set(all.count());
            let verdict = if unexplained.is_some() { Verdict::Unconfirmed } else { Verdict::Harmful };
            subject.note(&faults, verdict, findings, unexplained);
        }
        Ok(all)
    }

    async fn try_plans<'s>(
        &self,
        subjects: &'s [Subject<'a>],
        jobs: usize,
        suspects: UnboundedSender<Suspect<'s, 'a>>,
    ) {
        let singles = order::singles(subjects.iter().flat_map(|it| self.singles(it)).collect(), self.explorer.seed);
        let total = singles.len();
        let harmless = RefCell::new(Vec::new());
        self.each(singles.into_iter(), jobs, async |(subject, fault)| {
            self.announce(&format!("of {total} single faults"));
            let Some(is_harmless) = self.attempt(subject, vec![fault.clone()], &suspects).await else { return };
            subject.coverage.borrow_mut().untried.entry(fault.sort()).and_modify(|left| *left -= 1);
            harmless.borrow_mut().extend(is_harmless.then_some((subject, fault)));
        })
        .await;

        let mut harmless = harmless.into_inner();
        // They ended in any order, and the seed alone is to decide.
        harmless.sort_by_cached_key(|(subject, fault)| key(subject.workload, fault));
        fastrand::Rng::with_seed(self.explorer.seed).shuffle(&mut harmless);
        let pairs = order::pairs(&harmless).filter(|((first, a), (second, b))| {
            std::ptr::eq(*first, *second) && first.workload.survey.are_neighbours(a.step(), b.step())
        });
        self.each(pairs, jobs, async |((subject, first), (_, second))| {
            self.announce("with pairs of faults");
            self.attempt(subject, vec![first.clone(), second.clone()], &suspects).await;
        })
        .await;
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

    async fn each<T>(&self, plans: impl Iterator<Item = T>, jobs: usize, work: impl AsyncFn(T)) {
        stream::iter(plans.take_while(|_| self.has_time()))
            .map(|plan| work(plan))
            .buffer_unordered(jobs)
            .collect()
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

    /// Returns whether the plan is harmless, or `None` if its run was cut off.
    async fn attempt<'s>(
        &self,
        subject: &'s Subject<'a>,
        faults: Vec<Fault>,
        suspects: &UnboundedSender<Suspect<'s, 'a>>,
    ) -> Option<bool> {
        let reading = subject.workload.judge(&faults).await;
        if reading.is_err() && self.cutoff.is_cancelled() {
            return None;
        }
        self.plans.update(|plans| plans + 1);
        let (verdict, message) = match reading {
            Err(error) => (Verdict::Error, Some(format!("{error:#}"))),
            Ok(Reading::NotReached) => (Verdict::NotReached, None),
            Ok(Reading::Symptoms(cases)) if cases.is_empty() => (Verdict::Harmless, None),
            Ok(Reading::Symptoms(cases)) => {
                // Nobody listens only after an error, which ends the search too.
                let _ = suspects.unbounded_send(Suspect { subject, faults, cases });
                return Some(false);
            }
        };
        subject.note(&faults, verdict, Vec::new(), message);
        Some(verdict == Verdict::Harmless)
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
