//! What Flux's controllers do, and what their labels, status fields and flags mean.
//!
//! Each controller has a folder that implements [`Description`], and [`Ownership`] if it applies objects. The judge
//! and the lab ask those, and do not name a controller themselves.

mod conventions;
pub mod dependencies;
mod description;
mod flags;
mod forecast;
pub mod health;
pub mod helm;
pub mod kustomize;
mod messages;
mod owner;
pub mod settling;
pub mod source;
#[cfg(test)]
pub mod story;
mod target;

pub use self::conventions::{
    FINALIZER, FluxObject, NAMESPACE, REQUESTED_AT, deployment_id, duration_at, id_in_scenario, manifest,
    names_revision, referent,
};
pub use self::description::{Description, Work, describe, is_reconciled, reconciled_kinds, upstream};
pub use self::flags::{Flags, Starts};
pub use self::forecast::doomed_with;
pub use self::messages::readable;
pub use self::owner::{
    HealthChecks, Owner, Ownership, Phase, Undoing, applier, hands_off, has_applied, has_deleted, is_owner, lineage,
    on_behalf_of_an_owner, only_fetches, owner_of, owners, owners_named_by, ownerships, recorded_in,
};
