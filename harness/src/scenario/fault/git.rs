//! `git`: the git server fails.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
use crate::lab::sources::git::Breakdown;

/// How the git server fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outage {
    /// The connection breaks halfway through each pack. Only a new commit makes Flux ask for a pack.
    Cut,
    /// Every request is answered with 500.
    Fail,
    /// The repository has no commits.
    Empty,
    /// The repository has only a branch of another name.
    MissingBranch,
}

impl Fault for Outage {
    fn summary(&self) -> String {
        let what = match self {
            Self::Cut => "cuts each pack short",
            Self::Fail => "answers 500",
            Self::Empty => "has an empty repository",
            Self::MissingBranch => "lacks the scenario's branches",
        };
        format!("the git server {what}")
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        let breakdown = match self {
            Self::Cut => Breakdown::CutPacks,
            Self::Fail => Breakdown::Answer500,
            Self::Empty => Breakdown::Decoy { has_commit: false },
            Self::MissingBranch => Breakdown::Decoy { has_commit: true },
        };
        Box::pin(async move { Ok(lift_by(lab.sources.git.break_server(name, breakdown).await?)) })
    }
}
