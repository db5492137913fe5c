//! What a rehearsal found: how each object changes from the base to the head, and what limits that answer.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer};

use super::object::ObjectId;
use super::verdict::Exit;
use super::version::Versions;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rehearsal {
    pub base: String,
    pub head: String,
    pub versions: Versions,
    pub kustomizations: usize,
    pub orders: Vec<Order>,
    /// The gravest first.
    pub objects: Vec<Changed>,
    pub unrehearsed: Vec<Unrehearsed>,
    pub stand_ins: BTreeSet<StandIn>,
    pub notes: Vec<String>,
}

/// Flux reconciles the Kustomizations of a new revision in any order. These two are each other's reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    ParentsFirst,
    ChildrenFirst,
}

#[derive(Clone, Debug, Serialize)]
pub struct Changed {
    #[serde(serialize_with = "in_words")]
    pub object: ObjectId,
    pub action: Action,
    /// The gravest first.
    pub harm: BTreeSet<HarmKind>,
    /// The events that led there, beginning with the first cause.
    pub chain: Vec<String>,
    pub defence: Option<String>,
    /// The only order that does this harm.
    pub race: Option<Order>,
    pub allowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Delete,
    Replace,
    Orphan,
    Create,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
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

#[derive(Clone, Debug, Serialize)]
pub struct Unrehearsed {
    #[serde(serialize_with = "in_words")]
    pub object: ObjectId,
    pub why: String,
    /// Whether the change reaches it. Only then does it take the verdict away.
    pub reached: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct StandIn {
    pub what: &'static str,
    pub object: String,
}

impl Rehearsal {
    pub fn exit(&self) -> Exit {
        if self.objects.iter().any(Changed::fails) {
            Exit::Failure
        } else if self.unrehearsed.iter().any(|it| it.reached) {
            Exit::NoVerdict
        } else {
            Exit::Success
        }
    }
}

impl Changed {
    pub fn new(object: ObjectId, action: Action) -> Self {
        Self { object, action, harm: BTreeSet::new(), chain: Vec::new(), defence: None, race: None, allowed: false }
    }

    pub fn fails(&self) -> bool {
        !self.harm.is_empty() && !self.allowed
    }
}

fn in_words<S: Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}
