//! Tells the stand-ins that the verdict on this change rests on from those that any change would get.

use std::collections::BTreeSet;

use super::view::View;
use crate::flux::{self, Owner};
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Action, ClusterResult, StandIn, StandInKind};
use crate::rehearse::facts::class_of;
use crate::rehearse::plan::kinds;

pub struct Bearing<'v> {
    view: &'v View<'v>,
    /// The names of all that changes, of its owners, and of what those take their variables and values from.
    subjects: BTreeSet<String>,
    /// The same for only the PVCs that are deleted, and for their classes.
    storage: BTreeSet<String>,
}

impl<'v> Bearing<'v> {
    pub fn of(result: &ClusterResult, view: &'v View<'v>) -> Self {
        let changed = result.objects.iter().map(|change| &change.object);
        let doubted = result.unrehearsed.iter().filter(|doubt| doubt.trigger.is_some()).map(|doubt| &doubt.object);
        let reached: BTreeSet<_> = changed.chain(doubted).collect();
        let (mut subjects, mut storage) = (BTreeSet::new(), BTreeSet::new());
        for world in view.written.both() {
            for object in reached.iter().filter_map(|id| world.get(id)) {
                let owners = [Some(object.id()), flux::owner_of(object)].into_iter().flatten();
                for owner in owners.filter_map(|id| Owner::find(&id, world)) {
                    subjects.extend(owner.value_holders().iter().chain([&owner.id()]).map(ObjectId::to_string));
                    subjects.extend(view.readings(&owner.id()).head.into_iter().flat_map(|it| it.changed.clone()));
                }
                let kind = Some(kinds::kind_of(&object.id()));
                let crds = world.of(Kind::CRD).filter(|crd| kinds::defined_by(crd) == kind);
                subjects.extend(crds.map(|crd| crd.id().to_string()).chain([object.id().to_string()]));
            }
        }
        for change in result.objects.iter().filter(|change| change.object.is(Kind::CLAIM)) {
            let class = view.written.base.get(&change.object).map(|claim| Kind::STORAGE_CLASS.id("", class_of(claim)));
            subjects.extend(class.map(|class| class.to_string()));
            let is_known =
                view.written.base.get(&change.object).is_some_and(|claim| view.facts.volume_of(claim).is_some());
            if matches!(change.action, Action::Delete | Action::Replace) && !is_known {
                storage.insert(change.object.to_string());
            }
        }
        Self { view, subjects, storage }
    }

    pub fn concerns(&self, id: &ObjectId) -> bool {
        self.subjects.contains(&id.to_string())
    }

    pub fn has(&self, StandIn { kind, subject }: &StandIn) -> bool {
        match kind {
            StandInKind::HealthChecks => self.subjects.contains(subject) && self.checks_health(subject),
            StandInKind::ErasedVolume | StandInKind::KeptVolume => self.storage.contains(subject),
            // These are listed only for what has been played for the sake of this change.
            StandInKind::SkippedHook | StandInKind::RandomValues | StandInKind::Signature => true,
            StandInKind::ControllerCrd | StandInKind::FluxCrd | StandInKind::SnapshotCrd => false,
            StandInKind::LenientVariables => self.has_unset_variables(),
            _ => self.subjects.contains(subject),
        }
    }

    fn checks_health(&self, subject: &str) -> bool {
        let mut named =
            self.view.written.head.of(Kind::KUSTOMIZATION).filter(|owner| owner.id().to_string() == subject);
        named.any(|owner| owner["spec"]["wait"] == true || !owner.items("/spec/healthChecks").is_empty())
    }

    fn has_unset_variables(&self) -> bool {
        let mut unset = self.view.play.readings.head.iter().filter(|reading| !reading.unset_variables.is_empty());
        unset.any(|reading| self.subjects.contains(&reading.reader.to_string()))
    }
}
