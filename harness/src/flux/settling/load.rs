//! Tells from a controller's metrics whether it is idle, busy, or only repeating itself.

use std::collections::HashMap;

use crate::model::version::Controller;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub reconciling: usize,
    /// Without delayed retries, which the metrics do not show.
    pub queued: usize,
    /// How many reconciles have ended since it started.
    pub finished: usize,
    /// How many of those have asked for another without an error.
    pub requeued: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Busy,
    Idle,
    /// It has worked through its whole queue twice, and nothing has changed.
    Repeating,
}

/// Each controller's first load since anything last changed, with the number of changes until then.
#[derive(Default)]
pub struct Paces(HashMap<Controller, (u64, Load)>);

impl Paces {
    /// `changes` is the rhythm's count, and `blocked` how many of its reconciles cannot end. `may_change` is whether
    /// any reconcile is under way that is no mere repetition.
    pub fn of(&mut self, controller: Controller, load: Load, changes: u64, blocked: usize, may_change: bool) -> Pace {
        let since = self.0.get(&controller).filter(|(seen, _)| *seen == changes).map_or(load, |(_, first)| *first);
        self.0.insert(controller, (changes, since));
        let backlog = (since.reconciling + since.queued).max(1);
        if !may_change && load.finished.saturating_sub(since.finished) > 2 * backlog {
            Pace::Repeating
        } else if load.reconciling > blocked || load.queued > blocked {
            Pace::Busy
        } else {
            Pace::Idle
        }
    }
}
