//! Decides when each owner may act. It changes a manifest before the boundary does, and so cannot open anything.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::flux::{self, FluxObject, dependencies};
use crate::model::object::{Kind, Object, ObjectId};
use crate::rehearse::marks::{self, HELD};
use crate::rehearse::plan::sleep::Scope;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// The first commit of a play. Even what is suspended is applied, since the real cluster has had it before.
    #[default]
    Warming,
    /// A later commit, up to the base.
    Living,
    /// The head has arrived, and new Kustomizations wait until they are given their turn.
    InTurns,
    Closing,
}

pub struct Pacing {
    pub phase: Phase,
    /// The owners that will never be Ready in the lab, and that no other has to wait for.
    pub excused: BTreeSet<ObjectId>,
    pub scope: Scope,
    /// The Kustomizations that have been held since they were first applied.
    pub asleep: BTreeSet<ObjectId>,
}

impl Phase {
    /// The real cluster has run what comes before the head, so it has whatever that needs.
    pub fn is_before_the_head(self) -> bool {
        matches!(self, Self::Warming | Self::Living)
    }
}

impl Pacing {
    pub fn new(scope: Scope) -> Self {
        Self { phase: Phase::default(), excused: BTreeSet::new(), scope, asleep: BTreeSet::new() }
    }

    /// From now on these are like any other.
    pub fn rouse(&mut self, ids: &BTreeSet<ObjectId>) {
        self.asleep.retain(|id| !ids.contains(id));
        if let Scope::AtLeast(awake) = &mut self.scope {
            awake.extend(ids.iter().cloned());
        }
    }

    pub fn apply(&mut self, manifest: &Object, is_live: bool) -> Object {
        let id = manifest.id();
        if !flux::is_reconciled(&id) || !manifest["spec"].is_object() {
            return manifest.clone();
        }
        let mut paced = Value::clone(manifest);
        if self.phase == Phase::Warming && manifest.is_suspended() {
            paced["spec"]["suspend"] = false.into();
        }
        if flux::is_owner(&id) {
            let references = manifest.items("/spec/dependsOn").iter().zip(dependencies::of(manifest));
            let awaited = references.filter(|(_, (dependency, _))| !self.excused.contains(dependency));
            paced["spec"]["dependsOn"] = awaited.map(|(reference, _)| reference.clone()).collect();
        }
        if id.is(Kind::KUSTOMIZATION) {
            if self.phase.is_before_the_head() && self.scope.lets_sleep(&id) {
                self.asleep.insert(id.clone());
            }
            if self.asleep.contains(&id) || (self.phase == Phase::InTurns && !is_live) {
                marks::set_label(&mut paced, HELD, "");
            }
        }
        paced.into()
    }
}
