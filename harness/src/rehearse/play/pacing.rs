//! Decides when each owner may act. It changes a manifest before the boundary does, and so cannot open anything.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::flux::{self, FluxObject, dependencies};
use crate::model::object::{Kind, Object, ObjectId};
use crate::rehearse::marks::{self, HELD};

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

#[derive(Default)]
pub struct Pacing {
    pub phase: Phase,
    /// The owners that will never be Ready in the lab, and that no other has to wait for.
    pub excused: BTreeSet<ObjectId>,
}

impl Phase {
    /// The real cluster has run what comes before the head, so it has whatever that needs.
    pub fn is_before_the_head(self) -> bool {
        matches!(self, Self::Warming | Self::Living)
    }
}

impl Pacing {
    pub fn apply(&self, manifest: &Object, is_live: bool) -> Object {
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
            if self.phase == Phase::InTurns && !is_live && id.is(Kind::KUSTOMIZATION) {
                marks::set_label(&mut paced, HELD, "");
            }
        }
        paced.into()
    }
}
