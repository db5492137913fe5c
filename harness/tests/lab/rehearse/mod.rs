//! Rehearsals of small repositories that are shaped like real ones.

mod action;
mod base;
mod clusters;
mod differential;
mod fetched;
mod fields;
mod fixes;
mod fleet;
mod flux_itself;
mod guesses;
mod harms;
#[expect(dead_code, reason = "the fetcher's unit tests and the rehearsals with Helm use the rest")]
pub mod host;
mod input;
mod lived;
mod past;
mod registry;
mod saved;
mod sleep;
mod snapshots;
mod stand_ins;
mod taking_a_snapshot;
mod trailers;
mod untrusted;
