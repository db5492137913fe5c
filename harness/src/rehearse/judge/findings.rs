//! What one play shows.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::object::ObjectId;
use crate::model::rehearsal::{Action, Cause, Changed, Doubt, Fact, HarmKind, Note, StandIn, Unrehearsed};

#[derive(Default)]
pub struct Findings {
    pub changes: BTreeMap<ObjectId, Changed>,
    pub unrehearsed: Vec<Unrehearsed>,
    pub notes: Vec<Note>,
    pub stand_ins: BTreeSet<StandIn>,
    pub facts: BTreeSet<Fact>,
}

impl Findings {
    pub fn add(&mut self, change: Changed) {
        self.changes.insert(change.object.clone(), change);
    }

    /// An object that has not changed otherwise counts as updated.
    pub fn harm(&mut self, id: &ObjectId, harm: HarmKind, cause: Cause) {
        self.changes
            .entry(id.clone())
            .or_insert_with(|| Changed::new(id.clone(), Action::Update))
            .add_harm(harm, cause);
    }

    pub fn doubt(&mut self, id: &ObjectId, doubt: Doubt) {
        self.unrehearsed.push(Unrehearsed::reached(id.clone(), doubt));
    }

    /// For harm that rests on something which the lab cannot know.
    pub fn turn_into_doubt(&mut self, id: &ObjectId, doubt: Doubt) {
        self.acquit(id);
        self.doubt(id, doubt);
    }

    pub fn acquit(&mut self, id: &ObjectId) {
        if let Some(change) = self.changes.get_mut(id) {
            *change = Changed::new(id.clone(), change.action);
        }
    }

    pub fn harmed(&self) -> impl Iterator<Item = &Changed> {
        self.changes.values().filter(|change| !change.harm.is_empty())
    }
}
