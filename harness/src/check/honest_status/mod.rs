//! `honest-status`: Ready must not cover up an object that is missing or unhealthy.

mod missing;
mod unhealthy;

pub use self::unhealthy::blind_spot;
use crate::history::{Failure, History};
use crate::object::Object;

pub fn judge(history: &History) -> Option<Failure> {
    [missing::judge(history), unhealthy::judge(history)].into_iter().flatten().reduce(Failure::and)
}

/// Whether it says that its current spec is in place at the revision that it last attempted.
fn claims_success(kustomization: &Object) -> bool {
    let is_current = |generation| generation == Some(kustomization.generation());
    !kustomization.is_terminating()
        && kustomization.text("/status/lastAppliedRevision") == kustomization.attempted_revision()
        && kustomization
            .condition("Ready")
            .is_some_and(|ready| ready.status == "True" && is_current(ready.observed_generation))
}
