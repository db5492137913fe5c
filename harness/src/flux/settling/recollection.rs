//! What the rules need to know, noted as it happens, so that no probe has to search a history or a large lab for it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::flux::{Flags, FluxObject, Owner, is_reconciled};
use crate::model::history::{Change, ControllerChange, Event};
use crate::model::object::{Object, ObjectId};
use crate::model::version::Controller;

#[derive(Default)]
pub struct Recollection {
    /// Those of each controller's last start.
    flags: HashMap<Controller, Vec<String>>,
    missed: HashSet<ObjectId>,
    /// The live objects whose reconcile is under way.
    pub(super) progressing: BTreeSet<ObjectId>,
    /// Each owner, with each revision that it has applied.
    applied: HashSet<(ObjectId, String)>,
}

impl Recollection {
    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::Controller { controller, change: ControllerChange::Started { flags, .. } } => {
                self.flags.insert(*controller, flags.clone());
            }
            Event::Controller { change: ControllerChange::Erred { object, .. }, .. }
            | Event::Controller { change: ControllerChange::Neglected { object }, .. } => {
                self.missed.insert(object.clone());
            }
            Event::Object { change, object } => self.follow_object(*change, object),
            _ => {}
        }
    }

    /// It grows with each new owner, and with each revision that an owner applies for the first time.
    pub fn progress(&self) -> usize {
        self.applied.len()
    }

    pub fn flags(&self, controller: Controller) -> Flags<'_> {
        Flags(self.flags.get(&controller).map_or(&[], Vec::as_slice))
    }

    /// Whether a controller has ever logged an error for this object, or neglected it.
    pub(super) fn has_missed_a_turn(&self, id: &ObjectId) -> bool {
        self.missed.contains(id)
    }

    fn follow_object(&mut self, change: Change, object: &Object) {
        let id = object.id();
        self.applied.extend(Owner::of(object).map(|owner| (id.clone(), owner.applied_revision().into())));
        if change != Change::Deleted && is_reconciled(&id) && object.is_progressing() {
            self.progressing.insert(id);
        } else {
            self.progressing.remove(&id);
        }
    }
}
