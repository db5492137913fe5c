//! What Flux has done within one step: its writes to users' objects, its events, and what the step has cost.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Aspect, Aspects};
use crate::flux::{self, Owner, Phase};
use crate::model::history::{Announcement, Event, Moment, Request, Verb};
use crate::model::object::World;

#[derive(Default)]
pub struct Activity {
    sets: BTreeMap<(String, Aspect), BTreeSet<String>>,
    counts: BTreeMap<(String, Aspect), usize>,
    /// For each owner, the verbs and kinds of its writes as they first came.
    orders: BTreeMap<String, Vec<String>>,
}

impl Activity {
    pub fn follow(&mut self, moment: &Moment) {
        match moment.event {
            Event::Request(request) if is_for_a_user_s_object(request) => {
                self.follow_request(request, moment.world);
            }
            Event::Object { object, .. } => {
                let is_at_work = |owner: Owner| owner.phase().is_some_and(|(phase, _)| phase != Phase::Idle);
                let was_at_work = moment.previous_version().and_then(Owner::of).is_some_and(is_at_work);
                if Owner::of(object).is_some_and(is_at_work) && !was_at_work {
                    *self.counts.entry((object.id().to_string(), Aspect::Reconciles)).or_default() += 1;
                }
            }
            Event::Announcements(all) => all.iter().for_each(|events| self.follow_events(events)),
            _ => {}
        }
    }

    /// All since the last call.
    pub fn take(&mut self) -> BTreeMap<String, Aspects> {
        let Self { sets, counts, orders } = std::mem::take(self);
        let sets = sets.into_iter().map(|(key, words)| (key, Value::from(Vec::from_iter(words).join(" and "))));
        let counts = counts.into_iter().map(|(key, count)| (key, json!(count)));
        let orders = orders.into_iter().map(|(owner, order)| ((owner, Aspect::Order), json!(order)));
        let mut all = BTreeMap::<_, Aspects>::new();
        for ((object, aspect), value) in sets.chain(counts).chain(orders) {
            all.entry(object).or_default().insert(aspect, value);
        }
        all
    }

    fn follow_events(&mut self, events: &Announcement) {
        let Announcement { object, severity, reason, action, metadata, times } = events;
        self.sets.entry((object.to_string(), Aspect::Event(reason.clone()))).or_default().insert(severity.clone());
        if action.is_empty() {
            return;
        }
        let keys = metadata.iter().filter_map(|key| key.rsplit('/').next()).join(", ");
        let what = if keys.is_empty() { format!("of {action}") } else { format!("of {action} with {keys}") };
        let count = self.counts.entry((object.to_string(), Aspect::Announced(what))).or_default();
        // An event in mid-reconcile announces a change. Any other comes again with each retry, which is timing.
        *count = if reason == "Progressing" { *count + times } else { (*count).max(1) };
    }

    fn follow_request(&mut self, request: &Request, world: &World) {
        *self.counts.entry((request.actor.to_string(), Aspect::Requests)).or_default() += 1;
        if !request.verb.writes() || !request.succeeded() {
            return;
        }
        self.sets.entry((request.object.to_string(), Aspect::Writes)).or_default().insert(request.verb.to_string());
        if let Some(owner) = request.owner.clone().or_else(|| flux::owner_of(world.get(&request.object)?)) {
            let write = format!("{} {}", request.verb, request.object.kind);
            let order = self.orders.entry(owner.to_string()).or_default();
            if !order.contains(&write) {
                order.push(write);
            }
        }
    }
}

/// A controller reads and patches its own objects for each report of its progress, and those do not count.
fn is_for_a_user_s_object(request: &Request) -> bool {
    let is_its_own = match request.verb {
        Verb::Watch | Verb::Status => true,
        Verb::Get | Verb::List | Verb::Patch => flux::is_reconciled(&request.object),
        _ => false,
    };
    flux::on_behalf_of_an_owner(request).is_some() && !is_its_own
}
