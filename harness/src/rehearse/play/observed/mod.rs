//! Makes a lab at the base more like the real cluster, with what a snapshot shows and git does not.

mod by_hand;
mod missing;

use anyhow::Result;

pub use self::by_hand::{resume, take_over};
pub use self::missing::provide;
use super::runtime::Runtime;
use super::sealed::SealedLab;
use crate::lab::api::refusal_code;
use crate::model::object::{Kind, Object};

/// The lab's controllers take their flags from Flux's Deployments, and git may not have those Deployments.
pub async fn set_flags(lab: &SealedLab, runtime: &Runtime) -> Result<()> {
    if lab.plan().facts.snapshot.is_none() {
        return Ok(());
    }
    lab.lab.recorder.watch_kind(Kind::DEPLOYMENT).await?;
    for deployment in runtime.flux_manifests.iter().filter(|manifest| manifest.is(Kind::DEPLOYMENT)) {
        lab.stand_ins().admin.apply(deployment).await?;
    }
    Ok(())
}

/// Returns whether the API server accepted the write. A snapshot may hold anything.
fn unless_refused(outcome: Result<Object>) -> Result<bool> {
    match outcome {
        Err(error) if refusal_code(&error).is_some_and(|code| code < 500) => Ok(false),
        other => other.map(|_| true),
    }
}
