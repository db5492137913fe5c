//! `git`: the git server fails.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
pub use crate::lab::git::Outage;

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
        Box::pin(async move { Ok(lift_by(lab.git.break_server(name, *self).await?)) })
    }
}
