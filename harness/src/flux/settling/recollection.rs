//! What the rules need to know of the controllers' past, so that no probe has to search a long history for it.

use std::collections::{HashMap, HashSet};

use crate::flux::Flags;
use crate::model::history::{ControllerChange, Event};
use crate::model::object::ObjectId;
use crate::model::version::Controller;

#[derive(Default)]
pub struct Recollection {
    /// Those of each controller's last start.
    flags: HashMap<Controller, Vec<String>>,
    erred: HashSet<ObjectId>,
}

impl Recollection {
    pub fn follow(&mut self, event: &Event) {
        let Event::Controller { controller, change } = event else { return };
        match change {
            ControllerChange::Started { flags, .. } => drop(self.flags.insert(*controller, flags.clone())),
            ControllerChange::Erred { object, .. } => drop(self.erred.insert(object.clone())),
            _ => {}
        }
    }

    pub(super) fn flags(&self, controller: Controller) -> Flags<'_> {
        Flags(self.flags.get(&controller).map_or(&[], Vec::as_slice))
    }

    /// Whether a controller has ever logged an error for this object.
    pub(super) fn has_erred(&self, id: &ObjectId) -> bool {
        self.erred.contains(id)
    }
}
