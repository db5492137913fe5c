//! Each apply and delete of Flux's, with the spec of the owner that it was made for.

use std::collections::HashMap;

use super::deletions;
use crate::flux::{self, Flags, Owner, Phase, Starts};
use crate::model::history::{Event, History, Request};
use crate::model::object::ObjectId;

pub struct Write<'h> {
    pub index: usize,
    pub request: &'h Request,
    pub owner: ObjectId,
    /// Each version of the owner that the controller may have been working from, with its position. Never empty.
    pub specs: Vec<(usize, Owner<'h>)>,
    pub flags: Flags<'h>,
}

/// Those that the API server carried out, in order.
pub fn all(history: &History) -> Vec<Write<'_>> {
    let deleter = |deletion: &deletions::Deletion| Some((deletion.order.index, deletion.by_flux()?.by?));
    let deleters: HashMap<_, _> = deletions::all(history).iter().filter_map(deleter).collect();
    let (starts, mut writes) = (Starts::of(history), Vec::new());
    // The first version of each generation, by UID.
    let mut specs: HashMap<&str, Vec<(usize, Owner)>> = HashMap::new();
    history.replay(|moment| match moment.event {
        Event::Object { object, .. } if let Some(owner) = Owner::of(object) => {
            let known = specs.entry(object.uid()).or_default();
            if known.last().is_none_or(|(_, last)| {
                (last.generation(), last.is_terminating()) != (owner.generation(), owner.is_terminating())
            }) {
                known.push((moment.index, owner));
            }
        }
        Event::Request(request) => {
            let owner = request.owner.as_ref().filter(|_| flux::has_applied(request)).or(deleters.get(&moment.index));
            let Some(live) = owner.and_then(|id| Owner::find(id, moment.world)) else { return };
            let specs: Vec<_> =
                specs[live.uid()].iter().copied().filter(|(_, spec)| may_be_in_use(*spec, live)).collect();
            let flags = starts.flags(live.rules.controller(), moment.index);
            writes.extend((!specs.is_empty()).then(|| Write {
                index: moment.index,
                request,
                owner: live.id(),
                specs,
                flags,
            }));
        }
        _ => {}
    });
    writes
}

/// A reconcile says in the status which generation it works on. Finalizing does not, but comes after the deletion.
fn may_be_in_use(spec: Owner, live: Owner) -> bool {
    let (phase, reported) = live.phase().unwrap_or((Phase::Idle, None));
    spec.is_terminating()
        || reported.is_some_and(|reported| match phase {
            Phase::Beginning | Phase::Later => spec.generation() == reported,
            Phase::Idle => spec.generation() >= reported && !live.is_terminating(),
        })
}
