//! The properties that every run must keep, whether or not its scenario asks. Each has a file, and a line below.

pub(super) mod honest_status;
mod no_crash;
mod no_data_loss;
mod no_orphan;
mod no_overwrite;
mod no_wrong_delete;

use crate::model::history::{Failure, History};

pub struct Invariant {
    pub id: &'static str,
    /// What holds if it does, as a sentence without its full stop.
    pub promise: &'static str,
    pub(super) judge: fn(&History) -> Option<Failure>,
}

pub const INVARIANTS: [Invariant; 6] = [
    Invariant { id: "no-orphan", promise: "Nothing is left behind", judge: no_orphan::judge },
    Invariant { id: "no-wrong-delete", promise: "Nothing is wrongly deleted", judge: no_wrong_delete::judge },
    Invariant { id: "no-overwrite", promise: "Nothing is wrongly overwritten", judge: no_overwrite::judge },
    Invariant { id: "no-data-loss", promise: "No data is lost", judge: no_data_loss::judge },
    Invariant { id: "honest-status", promise: "Ready tells the truth", judge: honest_status::judge },
    Invariant { id: "no-crash", promise: "No controller crashes", judge: no_crash::judge },
];
