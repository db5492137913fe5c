//! Picks the few events that explain how some objects came to be as they are.

use std::collections::{BTreeSet, HashMap};

use crate::history::{Actor, Change, Event, History};
use crate::object::{Kind, Object, ObjectId};

/// For each object: the last write to it, the last fault that hit it, its end, and its leaving an inventory.
/// For a Kustomization: its last result.
pub fn about<'a>(history: &History, objects: impl IntoIterator<Item = &'a ObjectId>) -> Vec<usize> {
    let wanted: BTreeSet<_> = objects.into_iter().collect();
    let mut latest: HashMap<(ObjectId, &str), usize> = HashMap::new();
    history.replay(|moment| {
        let mut note = |id: &ObjectId, aspect| {
            if wanted.contains(id) {
                latest.insert((id.clone(), aspect), moment.index);
            }
        };
        match moment.event {
            Event::Request(request) if request.fault.is_some() => note(&request.object, "fault"),
            Event::Request(request) if request.actor != Actor::Source && request.verb.writes() => {
                if !request.object.is(Kind::KUSTOMIZATION) {
                    note(&request.object, "write");
                }
            }
            Event::Object { change: Change::Deleted, object } => note(&object.id(), "end"),
            Event::Object { object, .. } if object.is(Kind::KUSTOMIZATION) => {
                let before = moment.world.get(&object.id());
                let tracked = before.map(Object::inventory).unwrap_or_default();
                tracked.difference(&object.inventory()).for_each(|dropped| note(dropped, "inventory"));
                if object.condition("Ready") != before.and_then(|before| before.condition("Ready")) {
                    note(&object.id(), "result");
                }
            }
            _ => {}
        }
    });
    latest.into_values().collect::<BTreeSet<_>>().into_iter().collect()
}
