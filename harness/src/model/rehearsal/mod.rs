//! What a rehearsal found: how each object changes from the base to the head, and what could not be looked at.
//!
//! All of it is data. The report makes the sentences.

mod cause;
mod doubt;
mod note;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::cause::{Cause, Fix};
pub use self::doubt::{Doubt, Gap, GapKind, Trigger};
pub use self::note::{Note, StandIn, StandInKind};
use super::object::ObjectId;
use super::verdict::Exit;
use super::version::Versions;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rehearsal {
    pub base: String,
    pub head: String,
    /// Those that synced the base.
    pub versions: Versions,
    pub kustomizations: usize,
    pub orders: Vec<Order>,
    /// The gravest first.
    pub objects: Vec<Changed>,
    /// Those that the change reaches come first.
    pub unrehearsed: Vec<Unrehearsed>,
    pub stand_ins: BTreeSet<StandIn>,
    #[serde(default)]
    pub fetched: BTreeSet<Fetched>,
    pub notes: Vec<Note>,
    /// Why the rehearsal did not reach its end.
    pub error: Option<String>,
}

/// A chart, an artifact, a commit or a file from outside the repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fetched {
    pub source: String,
    /// Empty for a single file.
    pub version: String,
    pub digest: String,
}

/// Flux reconciles the Kustomizations of a new revision in any order. These two are each other's reverse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[default]
    ParentsFirst,
    ChildrenFirst,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changed {
    pub object: ObjectId,
    pub action: Action,
    /// The gravest first.
    pub harm: BTreeSet<HarmKind>,
    /// Beginning with the first.
    pub causes: Vec<Cause>,
    pub fix: Option<Fix>,
    /// The only order that does this harm.
    pub race: Option<Order>,
    pub allowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Delete,
    Replace,
    Orphan,
    Create,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum HarmKind {
    DataLoss,
    FluxDown,
    Uninstall,
    WrongDelete,
    Breaks,
    Orphan,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unrehearsed {
    pub object: ObjectId,
    pub doubt: Doubt,
    /// How the change reaches the object. Only if it does is the verdict taken away.
    pub trigger: Option<Trigger>,
    pub allowed: bool,
}

impl Rehearsal {
    pub fn exit(&self) -> Exit {
        if self.objects.iter().any(Changed::fails) {
            Exit::Failure
        } else if self.error.is_some() || self.unrehearsed.iter().any(Unrehearsed::blocks) {
            Exit::NoVerdict
        } else {
            Exit::Success
        }
    }
}

impl Changed {
    pub fn new(object: ObjectId, action: Action) -> Self {
        Self { object, action, harm: BTreeSet::new(), causes: Vec::new(), fix: None, race: None, allowed: false }
    }

    pub fn add_harm(&mut self, harm: HarmKind, cause: Cause) {
        self.harm.insert(harm);
        self.causes.push(cause);
    }

    pub fn fails(&self) -> bool {
        !self.harm.is_empty() && !self.allowed
    }

    /// The gravest is the least.
    pub fn gravity(&self) -> impl Ord + use<> {
        (self.harm.is_empty(), self.harm.first().copied(), usize::MAX - self.harm.len(), self.action)
    }
}

impl Unrehearsed {
    pub fn new(object: ObjectId, doubt: Doubt, trigger: Option<Trigger>) -> Self {
        Self { object, doubt, trigger, allowed: false }
    }

    /// A doubt about what the change does to the object itself.
    pub fn reached(object: ObjectId, doubt: Doubt) -> Self {
        Self::new(object, doubt, Some(Trigger::Itself))
    }

    pub fn blocks(&self) -> bool {
        self.trigger.is_some() && !self.allowed
    }
}
