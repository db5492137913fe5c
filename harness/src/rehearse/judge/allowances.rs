//! Accepts the harms and the doubts that someone has vouched for.

use crate::model::object::ObjectId;
use crate::model::rehearsal::{Allowance, Note, Rehearsal};

pub fn apply(allowances: &[Allowance], rehearsal: &mut Rehearsal) {
    let is_allowed = |id: &ObjectId| allowances.iter().any(|allowance| allowance.objects.matches(id));
    let mut accepted = Vec::new();
    for cluster in &mut rehearsal.clusters {
        for change in cluster.objects.iter_mut().filter(|change| change.fails() && is_allowed(&change.object)) {
            change.allowed = true;
            accepted.push(change.object.clone());
        }
        for doubt in cluster.unrehearsed.iter_mut().filter(|doubt| doubt.blocks() && is_allowed(&doubt.object)) {
            doubt.allowed = true;
            accepted.push(doubt.object.clone());
        }
    }
    accepted.sort();
    accepted.dedup();
    for allowance in allowances.iter().cloned() {
        let own: Vec<_> = accepted.iter().filter(|id| allowance.objects.matches(id)).cloned().collect();
        if own.is_empty() {
            rehearsal.notes.push(Note::UnusedAllowance { allowance });
        } else {
            rehearsal.accepted.push((allowance, own));
        }
    }
}
