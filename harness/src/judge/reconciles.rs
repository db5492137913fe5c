//! When each owner was being reconciled, read from its status and from the requests made for it.

use std::collections::HashMap;

use crate::flux::{self, FluxObject, Owner};
use crate::model::history::{Change, ControllerChange, Event, History};
use crate::model::object::Object;

/// One reconcile that got past its dependencies and its source. All numbers are positions in the history.
pub struct Reconcile<'h> {
    /// The generation of the spec that it works on.
    pub generation: i64,
    pub began: usize,
    /// Where it first showed that its build had succeeded, with the owner as it was then.
    pub built: Option<(usize, Owner<'h>)>,
    pub ended: Option<usize>,
}

impl Reconcile<'_> {
    /// The last moment up to `now` at which it can have read its variables.
    pub fn read_until(&self, now: usize) -> usize {
        self.built.map(|(position, _)| position).or(self.ended).map_or(now, |position| position.min(now))
    }
}

/// By the UID of the owner, oldest first.
#[derive(Default)]
pub struct Reconciles<'h>(HashMap<&'h str, Vec<Reconcile<'h>>>);

impl<'h> Reconciles<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut all = Self::default();
        let mut latest = HashMap::new();
        for (position, event) in history.events() {
            match event {
                Event::Object { change, object }
                    if *change != Change::Deleted
                        && let Some(owner) = Owner::of(object) =>
                {
                    let before = latest.insert(object.id(), owner).filter(|before| before.uid() == object.uid());
                    all.follow_status(position, before, owner);
                }
                Event::Request(request) if flux::applier(request.actor).is_some() => {
                    if let Some(&owner) = request.owner.as_ref().and_then(|owner| latest.get(owner))
                        && let Some(open) = all.open(&owner)
                    {
                        open.built.get_or_insert((position, owner));
                    }
                }
                Event::Controller { controller, change: ControllerChange::Started { .. } } => {
                    let its_own = latest.values().filter(|owner| owner.rules.controller() == *controller);
                    its_own.for_each(|owner| all.end(position, owner));
                }
                _ => {}
            }
        }
        all
    }

    /// The last one that began before `now`.
    pub fn last(&self, owner: &Object, now: usize) -> Option<&Reconcile<'h>> {
        let all = self.0.get(owner.uid())?;
        all[..all.partition_point(|reconcile| reconcile.began < now)].last()
    }

    /// Whether the controller may be reconciling or finalizing it.
    pub fn is_at_work(&self, owner: &Object, now: usize) -> bool {
        owner.awaits_finalizing()
            || self.last(owner, now).is_some_and(|last| last.ended.is_none_or(|ended| ended > now))
    }

    /// Each successful build, in order. One whose spec was replaced meanwhile is left out, since another follows it.
    pub fn builds(&self) -> Vec<(usize, Owner<'h>)> {
        let current = |it: &Reconcile<'h>| it.built.filter(|(_, built)| built.generation() == it.generation);
        let mut builds: Vec<_> = self.0.values().flatten().filter_map(current).collect();
        builds.sort_by_key(|(position, _)| *position);
        builds
    }

    fn follow_status(&mut self, position: usize, before: Option<Owner>, after: Owner<'h>) {
        let Some(ready) = after.condition("Ready") else { return };
        if ready.status == "Unknown" {
            let progress =
                |owner: Owner<'_>| (owner["status"]["conditions"].clone(), owner.attempted_revision().to_owned());
            let has_progressed = before.map(progress) != Some(progress(after));
            // A reconcile that could not write its result is followed by the next while Ready is still Unknown.
            let is_next = self.open(&after).is_none_or(|open| open.built.is_some() && !after.is_checking_health());
            if has_progressed && is_next {
                self.end(position, &after);
                let generation = ready.observed_generation.unwrap_or(after.generation());
                let reconcile = Reconcile { generation, began: position, built: None, ended: None };
                self.0.entry(after.object.uid()).or_default().push(reconcile);
            }
        } else if let Some(open) = self.open(&after) {
            if after.has_built() {
                open.built.get_or_insert((position, after));
            }
            open.ended = Some(position);
        }
    }

    fn open(&mut self, owner: &Object) -> Option<&mut Reconcile<'h>> {
        self.0.get_mut(owner.uid())?.last_mut().filter(|last| last.ended.is_none())
    }

    fn end(&mut self, position: usize, owner: &Object) {
        if let Some(open) = self.open(owner) {
            open.ended = Some(position);
        }
    }
}
