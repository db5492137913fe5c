//! The steps of a scenario. Each has a file, and a line in the list below.

mod apply;
mod bootstrap;
mod commit;
mod delete;
mod detach;
mod expect;
mod git_ref;
mod guard;
mod helm_release;
mod inject;
mod kill;
mod kustomization;
mod lift;
mod patch;
mod plant;
mod publish;
mod reconcile;
mod repository;
mod restart;
mod run;
mod serve;
mod shared;
mod source;
mod status;
mod text_or;
mod text_rule;
mod wait;

use std::sync::Arc;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::shared::Use;
use super::fault::Lift;
use super::{Outline, Problem};
use crate::lab::Lab;
use crate::model::history::{Event, Failure, FaultChange, Location};
use crate::model::version::{Controller, Spec};

/// What every step can do. None of them knows which backend it runs on.
trait Action {
    /// A few words for progress and for the history.
    fn summary(&self) -> String;

    fn validate(&self, _outline: &mut Outline) -> Result<(), Problem> {
        Ok(())
    }

    /// An error ends the run without a verdict. A check that fails is recorded instead.
    async fn perform(&self, stage: &mut Stage) -> Result<()>;
}

macro_rules! steps {
    ($($variant:ident($action:ty),)*) => {
        /// One step.
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub enum Step {
            $($variant($action),)*
        }

        impl Step {
            pub fn summary(&self) -> String {
                match self { $(Self::$variant(action) => action.summary(),)* }
            }

            pub fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
                match self { $(Self::$variant(action) => action.validate(outline),)* }
            }

            pub async fn perform(&self, stage: &mut Stage) -> Result<()> {
                match self { $(Self::$variant(action) => Box::pin(action.perform(stage)).await,)* }
            }
        }
    };
}

steps! {
    Apply(apply::Apply),
    Bootstrap(bootstrap::Bootstrap),
    Branch(git_ref::Branch),
    Commit(commit::Commit),
    Delete(delete::Delete),
    Detach(detach::Detach),
    Expect(expect::Expect),
    Guard(guard::Guard),
    HelmRelease(helm_release::HelmRelease),
    Inject(Box<inject::Inject>),
    Join(detach::Join),
    Kill(kill::Kill),
    Kustomization(kustomization::Kustomization),
    Lift(lift::Lift),
    Patch(patch::Patch),
    Plant(plant::Plant),
    Publish(publish::Publish),
    Reconcile(reconcile::Reconcile),
    ReconcileAll(reconcile::ReconcileAll),
    Reinstall(bootstrap::Reinstall),
    Repository(repository::Repository),
    Restart(restart::Restart),
    Run(Box<run::Run>),
    Serve(serve::Serve),
    Source(source::Source),
    Status(status::Status),
    StopIf(expect::StopIf),
    Tag(git_ref::Tag),
    Until(expect::Until),
    Use(shared::Use),
    Wait(wait::Wait),
}

impl Step {
    /// With `None`, as the version under test.
    pub fn restart_as(controller: Controller, version: Option<Spec>) -> Self {
        Self::Restart(restart::Restart::as_version(controller, version))
    }
}

/// What the steps of one run share.
pub struct Stage {
    pub lab: Arc<Lab>,
    /// Where the current step stands in its file.
    pub at: Option<Location>,
    /// Whether the remaining steps are not to be played.
    pub is_cut_short: bool,
    /// The faults in force, oldest first.
    faults: Vec<(String, Lift)>,
    served: Option<serve::FileServer>,
}

impl Stage {
    pub fn new(lab: Arc<Lab>) -> Self {
        Self { lab, at: None, is_cut_short: false, faults: Vec::new(), served: None }
    }

    /// Lifts the newest first, since it may depend on an older one.
    pub async fn lift_all(&mut self) -> Result<()> {
        while let Some(name) = self.faults.last().map(|(name, _)| name.clone()) {
            self.lift(&name).await?;
        }
        Ok(())
    }

    async fn lift(&mut self, name: &str) -> Result<()> {
        let position = self.faults.iter().position(|(fault, _)| fault == name);
        if let Some((_, lift)) = position.map(|position| self.faults.remove(position)) {
            lift.await?;
            self.lab.journal().record(Event::Fault { name: name.into(), change: FaultChange::Lifted });
        }
        Ok(())
    }

    /// Records a check. Where there is none, a failure ends the run.
    fn conclude(&self, id: Option<&str>, describes: Option<&str>, failure: Option<Failure>) -> Result<()> {
        match (id, failure) {
            (Some(id), failure) => {
                let failure = failure.map(|failure| Failure { at: self.at.clone(), ..failure });
                self.lab.journal().record(Event::Checked {
                    id: id.into(),
                    failure,
                    describes: describes.map(Into::into),
                });
            }
            (None, Some(failure)) => bail!("{}\n{}", failure.summary, failure.details.join("\n")),
            (None, None) => {}
        }
        Ok(())
    }
}
