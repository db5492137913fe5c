//! Runs in rounds, for the commands that choose each round from the results of the last.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::results::{RunKey, RunResult};
use crate::run::{Batch, PlannedRun};

pub struct Rounds {
    batch: Arc<Batch>,
    made: HashSet<RunKey>,
}

impl Rounds {
    pub fn new(batch: Arc<Batch>) -> Self {
        Self { batch, made: HashSet::new() }
    }

    /// One result for each plan, in order. A run that was made before is made again, as the next repetition.
    pub async fn run(&mut self, plans: Vec<PlannedRun>) -> Result<Vec<RunResult>> {
        Ok(self.run_until(plans, |_, _| false).await?.into_iter().flatten().collect())
    }

    /// The same, with `None` for each run that had not begun when `is_enough` said so.
    pub async fn run_until(
        &mut self,
        mut plans: Vec<PlannedRun>,
        is_enough: impl FnMut(usize, &RunResult) -> bool,
    ) -> Result<Vec<Option<RunResult>>> {
        let mut taken = self.made.clone();
        for plan in &mut plans {
            while !taken.insert(plan.key()) {
                plan.repetition += 1;
            }
        }
        let runs = self.batch.run(plans, is_enough).await?;
        self.made.extend(runs.iter().flatten().map(RunResult::key));
        ensure!(!self.batch.interrupt.is_cancelled(), "interrupted; {}", self.batch.how_to_resume());
        Ok(runs)
    }
}
