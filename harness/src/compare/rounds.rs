//! Runs in rounds, for the commands that choose each round from the results of the last.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::results::{Results, RunResult};
use crate::run::{Batch, PlannedRun};

pub struct Rounds {
    batch: Arc<Batch>,
    runs: Vec<RunResult>,
}

impl Rounds {
    pub fn new(batch: Arc<Batch>) -> Self {
        Self { batch, runs: Vec::new() }
    }

    /// One result for each plan, in order. A run that was made before is made again, as the next repetition.
    pub async fn run(&mut self, mut plans: Vec<PlannedRun>) -> Result<Vec<RunResult>> {
        let mut taken: HashSet<_> = self.runs.iter().map(RunResult::key).collect();
        for plan in &mut plans {
            while !taken.insert(plan.key()) {
                plan.repetition += 1;
            }
        }
        let runs = self.batch.run(plans).await?;
        self.runs.extend(runs.iter().cloned());
        ensure!(!self.batch.interrupt.is_cancelled(), "interrupted; {}", self.batch.how_to_resume());
        self.batch.store.save_results(&self.results())?;
        Ok(runs)
    }

    pub fn results(&self) -> Results {
        Results::unplanned(self.runs.clone())
    }
}
