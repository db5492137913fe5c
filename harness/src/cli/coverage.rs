//! The flag that collects the counters of a controller which was built for coverage.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Session;
use crate::compare::coverage::{Counters, Profile};
use crate::model::backend::Backend;
use crate::run::PlannedRun;

#[derive(clap::Args)]
pub struct Coverage {
    /// Collect the counters of a controller that was built with `go build -cover` in this folder. It needs Go.
    #[arg(long, value_name = "DIR")]
    coverage: Option<PathBuf>,
}

impl Coverage {
    /// Has the controllers of these runs write their counters.
    pub fn count(&self, plans: &mut [PlannedRun], resumes: bool) -> Result<Option<Counters>> {
        let Some(folder) = &self.coverage else { return Ok(None) };
        ensure!(plans.iter().all(|plan| plan.backend == Backend::Embedded), "--coverage needs the embedded backend");
        let counters = Counters::at(folder, resumes)?;
        for plan in plans {
            plan.coverage = Some(counters.folder().into());
        }
        Ok(Some(counters))
    }
}

/// Prints each package's share, and returns the same for the JSON.
pub fn tell(profile: &Profile, session: &Session) -> Value {
    let packages = profile.by_package();
    session.output.say("\nStatements that the runs reached:");
    for (package, tally) in &packages {
        let share = 100.0 * f64::from(tally.reached) / f64::from(tally.statements.max(1));
        session.output.say(format_args!("{share:>6.1}%  {package}"));
    }
    json!(packages)
}
