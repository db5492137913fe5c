//! When each Kustomization was being reconciled, read from its status and from the requests made for it.

use std::collections::HashMap;

use crate::history::{Actor, Change, ControllerChange, Event, History};
use crate::object::{Kind, Object, flux};
use crate::version::Controller;

/// One reconcile that got past its dependencies and its source. All numbers are positions in the history.
pub struct Reconcile<'h> {
    /// The generation of the spec that it works on.
    pub generation: i64,
    pub began: usize,
    /// Where it first showed that its build had succeeded, with the Kustomization as it was then.
    pub built: Option<(usize, &'h Object)>,
    pub ended: Option<usize>,
}

impl Reconcile<'_> {
    /// The last moment up to `now` at which it can have read its variables.
    pub fn read_until(&self, now: usize) -> usize {
        self.built.map(|(position, _)| position).or(self.ended).map_or(now, |position| position.min(now))
    }
}

/// By the UID of the Kustomization, oldest first.
#[derive(Default)]
pub struct Reconciles<'h>(HashMap<&'h str, Vec<Reconcile<'h>>>);

impl<'h> Reconciles<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut all = Self::default();
        let mut latest = HashMap::new();
        for (position, event) in history.events() {
            match event {
                Event::Object { change, object } if object.is(Kind::KUSTOMIZATION) && *change != Change::Deleted => {
                    let before = latest.insert(object.id(), object).filter(|before| before.uid() == object.uid());
                    all.follow_status(position, before, object);
                }
                Event::Request(request) if request.actor == Actor::Kustomize => {
                    if let Some(&owner) = request.owner.as_ref().and_then(|owner| latest.get(owner))
                        && let Some(open) = all.open(owner)
                    {
                        open.built.get_or_insert((position, owner));
                    }
                }
                Event::Controller { controller: Controller::Kustomize, change: ControllerChange::Started { .. } } => {
                    latest.values().for_each(|kustomization| all.end(position, kustomization));
                }
                _ => {}
            }
        }
        all
    }

    /// The last one that began before `now`.
    pub fn last(&self, kustomization: &Object, now: usize) -> Option<&Reconcile<'h>> {
        let all = self.0.get(kustomization.uid())?;
        all[..all.partition_point(|reconcile| reconcile.began < now)].last()
    }

    /// Whether the controller may be reconciling or finalizing it.
    pub fn is_at_work(&self, kustomization: &Object, now: usize) -> bool {
        let is_finalized = kustomization.is_terminating() && kustomization.finalizers().any(|it| it == flux::FINALIZER);
        is_finalized || self.last(kustomization, now).is_some_and(|last| last.ended.is_none_or(|ended| ended > now))
    }

    /// Each successful build, in order. One whose spec was replaced meanwhile is left out, since another follows it.
    pub fn builds(&self) -> Vec<(usize, &'h Object)> {
        let current = |it: &Reconcile<'h>| it.built.filter(|(_, built)| built.generation() == it.generation);
        let mut builds: Vec<_> = self.0.values().flatten().filter_map(current).collect();
        builds.sort_by_key(|(position, _)| *position);
        builds
    }

    fn follow_status(&mut self, position: usize, before: Option<&Object>, after: &'h Object) {
        let Some(ready) = after.condition("Ready") else { return };
        if ready.status == "Unknown" {
            let has_changed = |pointer| before.is_none_or(|before| before.pointer(pointer) != after.pointer(pointer));
            let has_progressed = has_changed("/status/conditions") || has_changed("/status/lastAttemptedRevision");
            // A reconcile that could not write its result is followed by the next while Ready is still Unknown.
            let is_next = self.open(after).is_none_or(|open| open.built.is_some() && !after.is_checking_health());
            if has_progressed && is_next {
                self.end(position, after);
                let generation = ready.observed_generation.unwrap_or(after.generation());
                let reconcile = Reconcile { generation, began: position, built: None, ended: None };
                self.0.entry(after.uid()).or_default().push(reconcile);
            }
        } else if let Some(open) = self.open(after) {
            if ready.status == "True" || ["PruneFailed", "HealthCheckFailed"].contains(&ready.reason) {
                open.built.get_or_insert((position, after));
            }
            open.ended = Some(position);
        }
    }

    fn open(&mut self, kustomization: &Object) -> Option<&mut Reconcile<'h>> {
        self.0.get_mut(kustomization.uid())?.last_mut().filter(|last| last.ended.is_none())
    }

    fn end(&mut self, position: usize, kustomization: &Object) {
        if let Some(open) = self.open(kustomization) {
            open.ended = Some(position);
        }
    }
}
