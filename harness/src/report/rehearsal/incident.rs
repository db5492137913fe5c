//! Groups the harm of a rehearsal by its cause.

use itertools::Itertools;
use serde::Serialize;

use super::words;
use crate::model::rehearsal::{Changed, Order, Rehearsal};
use crate::model::text::some_of;

/// The gravest harm that one cause does. Its lesser harms are among the remarks.
#[derive(Serialize)]
pub struct Incident {
    pub label: String,
    pub objects: Vec<String>,
    pub chain: Vec<String>,
    pub remarks: Vec<String>,
}

/// The gravest first, and those that are allowed last.
pub fn incidents(rehearsal: &Rehearsal) -> Vec<Incident> {
    let harmed =
        rehearsal.objects.iter().filter(|change| !change.harm.is_empty()).sorted_by_key(|change| change.allowed);
    let mut by_cause: Vec<Vec<&Changed>> = Vec::new();
    for change in harmed {
        match by_cause.iter_mut().find(|group| share_a_cause(group[0], change)) {
            Some(group) => group.push(change),
            None => by_cause.push(vec![change]),
        }
    }
    by_cause.iter().map(|group| Incident::of(group)).collect()
}

/// Two harms of one kind stay apart unless they came about in the same way, so that neither is a mere remark.
fn share_a_cause(gravest: &Changed, other: &Changed) -> bool {
    let is_lesser = gravest.harm.first() != other.harm.first() && gravest.fix.is_some();
    (gravest.allowed, &gravest.fix, gravest.race) == (other.allowed, &other.fix, other.race)
        && (gravest.causes == other.causes || (is_lesser && gravest.causes.first() == other.causes.first()))
}

impl Incident {
    fn of(group: &[&Changed]) -> Self {
        let Changed { causes, fix, race, allowed, .. } = group[0];
        let by_harm = group.iter().chunk_by(|change| change.harm.first());
        let mut by_harm = by_harm.into_iter().map(|(harm, all)| {
            let label = harm.map(|harm| harm.to_string().replace('-', " ").to_uppercase()).unwrap_or_default();
            (label, all.map(|change| change.object.to_string()).collect_vec())
        });
        let (label, objects) = by_harm.next().unwrap_or_default();
        let lesser = by_harm.map(|(label, objects)| format!("also {label}: {}", some_of(&objects)));
        let race = race.map(|order| match order {
            Order::ParentsFirst => {
                "this is a race: it happens if parents get the commit first, and siblings in order of name"
            }
            Order::ChildrenFirst => {
                "this is a race: it happens if a Kustomization gets the commit before its parent or its sibling"
            }
        });
        let fix = fix.iter().map(|fix| format!("to prevent it: {}", words::fix(fix)));
        Self {
            label: if *allowed { format!("ALLOWED {label}") } else { label },
            objects,
            chain: causes.iter().map(words::cause).collect(),
            remarks: lesser.chain(race.map(String::from)).chain(fix).collect(),
        }
    }
}
