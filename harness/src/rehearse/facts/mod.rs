//! The one place to ask what the real cluster is like. Each answer says whether it is known or guessed.
//!
//! A guess may raise an alarm or take the verdict away, and is never the reason for a pass.

mod condition;
pub mod made_up;
mod operators;
pub mod risks;
pub mod settings;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::operators::Rule;
use self::settings::{ReclaimPolicy, Scope, Settings};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::snapshot::{Crd, Snapshot, StorageClass, Volume};
use crate::model::text::fits;

/// The class that the lab gives a PVC which names none, unless the base has a default class.
pub const DEFAULT_CLASS: &str = "lab-default";
/// What the user's `dataKinds` and unknown kinds are said to hold.
const ANY_DATA: &str = "the data behind it";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Known(T),
    Guessed(T),
}

impl<T> Answer<T> {
    pub fn value(self) -> T {
        let (Self::Known(value) | Self::Guessed(value)) = self;
        value
    }

    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Guessed(_) => None,
        }
    }

    pub fn is_known(&self) -> bool {
        matches!(self, Self::Known(_))
    }
}

/// What becomes of the data behind a custom object when that is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    None,
    Kept,
    /// With what it is, such as "the database".
    Erased(&'static str),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    settings: Settings,
    pub snapshot: Option<Arc<Snapshot>>,
    /// The snapshot's owners that git may have changed between the cluster's commit and the base.
    pub outdated: BTreeSet<ObjectId>,
}

impl Facts {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The same snapshot beside other settings.
    #[must_use]
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// What the judge needs of them.
    #[must_use]
    pub fn abridged(&self) -> Self {
        Self { snapshot: self.snapshot.as_ref().map(|whole| Arc::new(whole.abridged())), ..self.clone() }
    }

    /// Whether there is a snapshot, and no commit since it can have changed this object.
    pub fn is_current_for(&self, id: &ObjectId) -> bool {
        let Some(snapshot) = &self.snapshot else { return false };
        let namespace = Kind::NAMESPACE.id("", &id.namespace);
        !snapshot.lineage(id).chain(snapshot.lineage(&namespace)).any(|above| self.outdated.contains(above))
    }

    pub fn is_all_current(&self) -> bool {
        self.snapshot.is_some() && self.outdated.is_empty()
    }

    /// The real one, where the snapshot has it.
    pub fn crd(&self, id: &ObjectId) -> Option<&Crd> {
        self.snapshot.as_ref()?.crd(id)
    }

    /// The real one, where the snapshot has it.
    pub fn storage_class(&self, name: &str) -> Option<&StorageClass> {
        let mut classes = self.snapshot.as_ref()?.storage_classes.iter();
        classes.find(|class| class.name == name || (name == DEFAULT_CLASS && class.is_default))
    }

    pub fn variable(&self, name: &str) -> Answer<String> {
        match self.settings.variables.get(name) {
            Some(value) => Answer::Known(value.clone()),
            None => Answer::Guessed(made_up::value_for(name)),
        }
    }

    /// Whether the cluster has the CRD of a kind that the base does not use.
    pub fn has_kind(&self, id: &ObjectId) -> Answer<bool> {
        match &self.snapshot {
            Some(snapshot) if snapshot.knows(Kind::CRD) => Answer::Known(snapshot.crd(id).is_some()),
            _ if self.settings.crds.contains_key(&id.qualified_kind()) => Answer::Known(true),
            _ => Answer::Guessed(false),
        }
    }

    /// The kinds of a group that the settings or the snapshot say the cluster has.
    pub fn kinds_in<'f>(&'f self, group: &'f str) -> impl Iterator<Item = &'f str> {
        let listed =
            self.settings.crds.keys().filter_map(move |qualified| qualified.strip_suffix(group)?.strip_suffix('.'));
        let real = self.snapshot.iter().flat_map(|snapshot| &snapshot.crds).filter(move |crd| crd.group == group);
        listed.filter(|kind| !kind.contains('.')).chain(real.map(|crd| crd.kind.as_str()))
    }

    /// A namespaced kind that is taken for cluster-wide would hide a move to another namespace. So the name of a kind
    /// counts only if it holds no data.
    pub fn scope(&self, id: &ObjectId) -> Answer<Scope> {
        if let Some(crd) = self.crd(id) {
            return Answer::Known(if crd.namespaced { Scope::Namespaced } else { Scope::Cluster });
        }
        if let Some(scope) = self.settings.crds.get(&id.qualified_kind()) {
            return Answer::Known(*scope);
        }
        if Rule::of(id).is_some_and(|rule| rule.cluster_wide.contains(&id.kind)) {
            return Answer::Known(Scope::Cluster);
        }
        let sounds_cluster_wide =
            id.kind.strip_prefix("Cluster").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        Answer::Guessed(if sounds_cluster_wide && self.is_data_free(id) { Scope::Cluster } else { Scope::Namespaced })
    }

    /// That of a volume which is not in git. `class` is the PVC's StorageClass, if Flux has applied that.
    pub fn reclaim_policy(&self, claim: &Object, class: Option<&Object>) -> Answer<ReclaimPolicy> {
        let policy =
            |is_retained| Answer::Known(if is_retained { ReclaimPolicy::Retain } else { ReclaimPolicy::Delete });
        if let Some(volume) = self.volume_of(claim) {
            return policy(volume.is_retained());
        }
        // A class shows only the policy of a volume that is still to be made.
        let is_unmade = self.snapshot.as_ref().is_some_and(|snapshot| snapshot.knows_the_storage())
            && claim.text("/spec/volumeName").is_empty();
        if is_unmade && let Some(real) = self.storage_class(class_of(claim)) {
            let retains = real.reclaim_policy == "Retain";
            if class.is_none() || !retains {
                return policy(retains);
            }
        }
        let class_name = match class_of(claim) {
            DEFAULT_CLASS => "default",
            name => name,
        };
        if let Some(policy) = self.settings.reclaim_policies.get(class_name) {
            return Answer::Known(*policy);
        }
        // A volume that the PVC names may have been made in any way.
        let is_provisioned = claim.text("/spec/volumeName").is_empty();
        match class {
            Some(class) if is_provisioned && class["reclaimPolicy"] == "Retain" => Answer::Known(ReclaimPolicy::Retain),
            Some(_) if is_provisioned => Answer::Known(ReclaimPolicy::Delete),
            _ => Answer::Guessed(ReclaimPolicy::Delete),
        }
    }

    /// The real one, where the snapshot has it.
    pub fn volume_of(&self, claim: &Object) -> Option<&Volume> {
        let snapshot = self.snapshot.as_ref()?;
        // A commit since the snapshot may have made the PVC anew, with another volume.
        let counts = |volume: &&Volume| !volume.is_retained() || self.is_current_for(&claim.id());
        snapshot.volume(claim.text("/spec/volumeName")).or_else(|| snapshot.volume_of(&claim.id()).filter(counts))
    }

    /// For an object of which only the name is known. `None` if it depends on its fields, or if no rule says.
    pub fn on_deletion_of_any(&self, id: &ObjectId) -> Option<Data> {
        let bare = Object::from(serde_json::json!({"apiVersion": format!("{}/v1", id.group), "kind": id.kind}));
        let depends_on_fields = !self.is_data_free(id) && Rule::of(id).is_some_and(Rule::depends_on_fields);
        self.on_deletion(&bare).known().filter(|_| !depends_on_fields)
    }

    /// Whether a rule for this kind reads that field.
    pub fn decides_data(&self, id: &ObjectId, field: &str) -> bool {
        !self.is_data_free(id) && Rule::of(id).is_some_and(|rule| rule.reads(field))
    }

    /// Whether no object of this custom kind holds data.
    pub fn is_data_free(&self, id: &ObjectId) -> bool {
        let listed = |kinds: &[String]| kinds.iter().any(|pattern| names_kind(pattern, id));
        let holds_data = Rule::of(id).map(|rule| rule.holds.is_some());
        match holds_data {
            _ if listed(&self.settings.data_kinds) => false,
            // A wildcard is too easily wider than it was meant.
            Some(true) => self.settings.data_free_kinds.contains(&id.qualified_kind()),
            Some(false) => true,
            None => listed(&self.settings.data_free_kinds),
        }
    }

    pub fn on_deletion(&self, object: &Object) -> Answer<Data> {
        let id = object.id();
        if self.is_data_free(&id) {
            return Answer::Known(Data::None);
        }
        let is_listed = self.settings.data_kinds.iter().any(|pattern| names_kind(pattern, &id));
        let Some((rule, data)) = Rule::of(&id).and_then(|rule| Some((rule, rule.holds.as_deref()?))) else {
            return if is_listed {
                Answer::Known(Data::Erased(ANY_DATA))
            } else {
                Answer::Guessed(Data::Erased(ANY_DATA))
            };
        };
        if rule.hangs_on_a_made_up_value(object) {
            Answer::Guessed(Data::Erased(data))
        } else if rule.erases_on_deletion(object) || (is_listed && !rule.keeps(object)) {
            Answer::Known(Data::Erased(data))
        } else {
            Answer::Known(Data::Kept)
        }
    }

    /// The field whose change makes the operator erase data, and what that data is.
    pub fn destructive_update(&self, before: &Object, after: &Object) -> Option<(&'static str, &'static str)> {
        if self.is_data_free(&before.id()) {
            return None;
        }
        let rule = Rule::of(&before.id())?;
        Some((rule.destructive_field(before, after)?, rule.holds.as_deref()?))
    }

    /// The field whose change the operator refuses, and the data that it erases if Flux then deletes the object.
    pub fn refused_update(&self, before: &Object, after: &Object) -> Option<(&'static str, String)> {
        let field = Rule::of(&before.id())?.refused_field(before, after)?;
        let Data::Erased(data) = self.on_deletion(before).known()? else { return None };
        Some((field, data.into()))
    }

    /// Whether its operator keeps its data in PVCs, which go with their namespace.
    pub fn has_pvcs(&self, object: &Object) -> bool {
        !self.is_data_free(&object.id()) && Rule::of(&object.id()).is_some_and(|rule| rule.has_pvcs(object))
    }

    pub fn api_server_flags(&self) -> Vec<String> {
        let api_server = &self.settings.kubernetes;
        let ports = api_server.node_port_range.iter().map(|range| format!("--service-node-port-range={range}"));
        let gates = api_server.feature_gates.iter().map(|(gate, is_on)| format!("--feature-gates={gate}={is_on}"));
        ports.chain(gates).collect()
    }
}

/// Kubernetes still obeys the annotation that came before the field.
pub fn class_of(claim: &Object) -> &str {
    claim.annotation("volume.beta.kubernetes.io/storage-class").unwrap_or(claim.text("/spec/storageClassName"))
}

/// Whether an entry of `dataKinds` or `dataFreeKinds` names the kind, with or without its group.
pub fn names_kind(pattern: &str, id: &ObjectId) -> bool {
    pattern == id.kind || fits(pattern, &id.qualified_kind())
}
