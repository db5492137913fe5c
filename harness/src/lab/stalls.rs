//! Decides when to stop waiting for a controller that has stalled. The history then shows that, and the judge reports it.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

use super::recording::journal::{Journal, State};
use crate::flux::Owner;
use crate::flux::settling::Load;
use crate::model::history::{ControllerChange, Event};
use crate::model::object::ObjectId;
use crate::model::version::Controller;

/// A controller has this many seconds to queue what it has heard of, or for its next poll to see a change.
const PATIENCE: f64 = 5.0;
/// After this many seconds without a change it is worth asking whether a controller is idle.
const QUIET: f64 = 0.5;
/// On a starved machine seconds pass with little done, so the controller also has to answer this often.
const LEAST_ANSWERS: usize = 10;
/// A step is given up after this many reconciles of one owner that nothing asked for.
const ENDLESS: usize = 20;

#[derive(Debug, thiserror::Error)]
#[error("Flux does not come to rest")]
pub struct NeverRests;

/// For each controller: the journal's count of changes, and how often it has been found idle since.
#[derive(Default)]
pub struct Stalls(Mutex<HashMap<Controller, (u64, usize)>>);

impl Stalls {
    /// The controller is idle, though it owes work for these objects. Records that once it has lasted.
    pub fn note_idle(&self, controller: Controller, mut owed: Vec<ObjectId>, load: Load, journal: &Journal) {
        {
            let state = journal.read();
            let mut all = self.0.lock();
            let (changes, answers) = all.entry(controller).or_default();
            *answers = if *changes == state.rhythm.changes() { *answers + 1 } else { 1 };
            *changes = state.rhythm.changes();

            let requeue = state.recollection.flags(controller).duration("requeue-dependency");
            let patience = PATIENCE + requeue.as_ref().map_or(0.0, Duration::as_secs_f64);
            if *answers < LEAST_ANSWERS || state.now() - state.changed_at < patience {
                return;
            }
            // The first reconcile only adds a finalizer, and no metric shows when the next is due.
            let has_a_status =
                |id: &ObjectId| state.world.get(id).is_some_and(|live| live.conditions().next().is_some());
            owed.retain(|id| load.requeued == 0 || has_a_status(id));
        }
        for object in owed {
            journal.record(Event::Controller { controller, change: ControllerChange::Neglected { object } });
        }
    }
}

pub fn is_quiet(state: &State) -> bool {
    state.now() - state.changed_at > QUIET
}

/// The owners whose reconciles are far past their timeouts. Any change may let one go on, so it is waited for anew.
pub fn overdue(state: &State) -> Vec<ObjectId> {
    if state.now() - state.changed_at < PATIENCE {
        return Vec::new();
    }
    state.stopwatches.overdue(state.now()).map(|(id, _)| id.clone()).collect()
}

/// Fails if Flux has done nothing but loop since the position `began`.
pub fn give_up_on_a_loop(journal: &Journal, began: usize) -> Result<(), NeverRests> {
    let looping = {
        let state = journal.read();
        let mut streaks = state.restlessness.streaks(ENDLESS);
        let endless = streaks.find(|(_, streak)| streak[streak.len() - ENDLESS] >= began);
        endless.and_then(|(id, _)| Owner::find(id, &state.world)).map(|owner| (owner.rules.controller(), owner.id()))
    };
    let Some((controller, object)) = looping else { return Ok(()) };
    journal.record(Event::Controller { controller, change: ControllerChange::NeverRested { object } });
    Err(NeverRests)
}
