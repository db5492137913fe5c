//! The one place to ask what the real cluster is like. Each answer says whether it is known or guessed.
//!
//! A guess may raise an alarm or take the verdict away, and is never the reason for a pass.

mod condition;
pub mod made_up;
mod operators;
pub mod risks;
pub mod settings;

use serde::{Deserialize, Serialize};

use self::operators::Rule;
use self::settings::{ReclaimPolicy, Scope, Settings};
use crate::model::object::{Object, ObjectId};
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
}

impl Facts {
    pub fn new(settings: Settings) -> Self {
        Self { settings }
    }

    pub fn variable(&self, name: &str) -> Answer<String> {
        match self.settings.variables.get(name) {
            Some(value) => Answer::Known(value.clone()),
            None => Answer::Guessed(made_up::value_for(name)),
        }
    }

    /// Whether the cluster has the CRD of a kind that the base does not use.
    pub fn has_kind(&self, id: &ObjectId) -> Answer<bool> {
        if self.settings.crds.contains_key(&id.qualified_kind()) { Answer::Known(true) } else { Answer::Guessed(false) }
    }

    /// The kinds of a group that the settings say the cluster has.
    pub fn kinds_in<'f>(&'f self, group: &'f str) -> impl Iterator<Item = &'f str> {
        self.settings
            .crds
            .keys()
            .filter_map(move |qualified| qualified.strip_suffix(group)?.strip_suffix('.'))
            .filter(|kind| !kind.contains('.'))
    }

    /// A namespaced kind that is taken for cluster-wide would hide a move to another namespace. So the name of a kind
    /// counts only if it holds no data.
    pub fn scope(&self, id: &ObjectId) -> Answer<Scope> {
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
