//! `expect`, `until` and `stopIf`: the three things that a scenario can do with an expectation.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Expectation;
use crate::model::history::{Event, Failure};
use crate::model::text::some_of;
use crate::scenario::step::{Action, Stage};
use crate::scenario::{Outline, Problem};

/// Checks the cluster once the controllers have settled. A failure is recorded under `id`, and the scenario goes on.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Expect(Box<Expectation>);

/// Waits until every expectation holds, for what Flux does in its own time: retries and events. It takes no `id`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Until(Box<Expectation>);

/// Skips the remaining steps if every expectation holds. Those steps play out a bug, and the expectations show that the
/// bug is gone.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct StopIf(Box<Expectation>);

impl Action for Expect {
    fn summary(&self) -> String {
        format!("expect {}", self.0.id.as_deref().unwrap_or_default())
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        let id =
            self.0.id.as_ref().ok_or_else(|| Problem::new("`expect` needs an `id`").help("results name it by that"))?;
        self.0.validate(outline)?;
        outline.describe(Some(id), self.0.describes.as_ref())?;
        outline.add_check(id)
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let failure = self.0.failure(&stage.lab).await?;
        stage.conclude(self.0.id.as_deref(), self.0.describes.as_deref(), failure)
    }
}

impl Action for Until {
    fn summary(&self) -> String {
        "until".into()
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        self.0.validate_as_condition("until", outline)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let describe = |Failure { summary, objects, .. }| {
            let objects: Vec<_> = objects.iter().map(|harm| harm.object.to_string()).collect();
            let which = if objects.is_empty() { String::new() } else { format!(" ({})", some_of(&objects)) };
            format!("this to change: {summary}{which}")
        };
        let unmet = || async { Ok(self.0.failure(lab).await?.map(describe)) };
        lab.activity.until(unmet).await
    }
}

impl Action for StopIf {
    fn summary(&self) -> String {
        "stop if the bug is gone".into()
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        self.0.validate_as_condition("stopIf", outline)
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        stage.is_cut_short = self.0.failure(&stage.lab).await?.is_none();
        if let Some(at) = stage.at.clone().filter(|_| stage.is_cut_short) {
            stage.lab.journal().record(Event::CutShort { at });
        }
        Ok(())
    }
}
