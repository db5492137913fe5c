//! The properties that every run must keep, whether or not its scenario asks. Each has a file, and a line below.

pub(super) mod comes_to_rest;
mod dependencies_first;
mod honest_status;
mod in_sync;
mod keeps_its_timeout;
mod keeps_up;
pub(super) mod no_crash;
mod no_data_loss;
mod no_orphan;
mod no_overwrite;
mod no_stuck_finalizer;
mod no_wrong_delete;
mod right_identity;
mod suspension_holds;

use crate::model::format::ScenarioFormat::{self, One, Two};
use crate::model::history::{Failure, History};

pub struct Invariant {
    pub id: &'static str,
    /// What holds if it does, as a sentence without its full stop.
    pub promise: &'static str,
    /// The first format of scenarios that it judges.
    since: ScenarioFormat,
    /// It says that Flux gets on, and so can judge a run that never settled.
    pub is_of_progress: bool,
    pub(super) judge: fn(&History) -> Option<Failure>,
    /// Why it cannot judge a history, if it cannot.
    pub(super) blind_spot: fn(&History) -> Option<String>,
}

static ALL: [Invariant; 14] = [
    Invariant::new(One, "no-orphan", "Nothing is left behind", no_orphan::judge),
    Invariant::new(One, "no-wrong-delete", "Nothing is wrongly deleted", no_wrong_delete::judge),
    Invariant::new(One, "no-overwrite", "Nothing is wrongly overwritten", no_overwrite::judge),
    Invariant::new(One, "no-data-loss", "No data is lost", no_data_loss::judge),
    Invariant::new(One, "honest-status", "Ready tells the truth", honest_status::judge)
        .unless(honest_status::blind_spot),
    Invariant::new(One, "no-crash", "No controller crashes", no_crash::judge),
    Invariant::new(Two, "in-sync", "What is reported as applied is live", in_sync::judge).unless(in_sync::blind_spot),
    Invariant::new(Two, "suspension-holds", "What is suspended changes nothing", suspension_holds::judge),
    Invariant::new(Two, "right-identity", "A tenant keeps to its rights", right_identity::judge),
    Invariant::new(Two, "dependencies-first", "Dependencies come first", dependencies_first::judge)
        .unless(dependencies_first::blind_spot),
    Invariant::new(Two, "no-stuck-finalizer", "Every deletion finishes", no_stuck_finalizer::judge),
    Invariant::of_progress("keeps-up", "Flux acts on every change", keeps_up::judge),
    Invariant::of_progress("keeps-its-timeout", "A reconcile ends at its timeout", keeps_its_timeout::judge),
    Invariant::of_progress("comes-to-rest", "Flux rests while nothing changes", comes_to_rest::judge),
];

impl Invariant {
    const fn new(
        since: ScenarioFormat,
        id: &'static str,
        promise: &'static str,
        judge: fn(&History) -> Option<Failure>,
    ) -> Self {
        Self { id, promise, since, is_of_progress: false, judge, blind_spot: |_| None }
    }

    const fn of_progress(id: &'static str, promise: &'static str, judge: fn(&History) -> Option<Failure>) -> Self {
        Self { is_of_progress: true, ..Self::new(One, id, promise, judge) }
    }

    const fn unless(self, blind_spot: fn(&History) -> Option<String>) -> Self {
        Self { blind_spot, ..self }
    }
}

/// Those that judge a scenario of this format.
pub fn invariants(format: ScenarioFormat) -> impl Iterator<Item = &'static Invariant> {
    ALL.iter().filter(move |invariant| invariant.since <= format)
}
