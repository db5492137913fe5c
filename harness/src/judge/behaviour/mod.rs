//! All that a user can see of Flux at each step of a scenario, in a form that two runs can be compared in.
//!
//! It has no wording, no timing and no order of equal things, since those may change freely.

mod activity;
mod aspect;
mod settled;
mod status;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::activity::Activity;
pub use self::aspect::Aspect;
use self::settled::Observer;
pub use self::settled::content;
use crate::model::history::{Event, History};

/// The name of the last state.
const THE_END: &str = "the-end";

/// What one step has done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The id of the step's check, or else its place in the scenario.
    pub at: String,
    /// By object. `null` is what has gone.
    pub changes: BTreeMap<String, Aspects>,
}

type Aspects = BTreeMap<Aspect, Value>;

pub fn states(history: &History) -> Vec<State> {
    let rests = last_rest_of_each_step(history);
    let (mut observer, mut activity) = (Observer::new(history), Activity::default());
    let mut states = Vec::<State>::new();
    let end = history.replay(|moment| {
        observer.follow(&moment);
        activity.follow(&moment);
        match (moment.event, states.last_mut()) {
            (Event::Step { summary, at }, last) => {
                last.into_iter().for_each(|last| last.add(activity.take()));
                let at = at.as_ref().map_or_else(|| summary.clone(), ToString::to_string);
                states.push(State { at, changes: BTreeMap::new() });
            }
            (Event::Checked { id, .. }, Some(state)) => state.at.clone_from(id),
            (Event::Settled, Some(state)) if rests.contains(&moment.index) => state.add(observer.look(moment.world)),
            _ => {}
        }
    });
    if let Some(last) = states.last_mut() {
        last.at = THE_END.into();
        last.add(observer.look(&end));
        last.add(activity.take());
    }
    states
}

impl State {
    fn add(&mut self, changes: BTreeMap<String, Aspects>) {
        for (object, aspects) in changes {
            self.changes.entry(object).or_default().extend(aspects);
        }
    }
}

fn last_rest_of_each_step(history: &History) -> BTreeSet<usize> {
    let (mut rests, mut last) = (BTreeSet::new(), None);
    for (position, event) in history.events() {
        match event {
            Event::Settled => last = Some(position),
            Event::Step { .. } => rests.extend(last.take()),
            _ => {}
        }
    }
    rests
}
