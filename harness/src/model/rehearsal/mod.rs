//! What a rehearsal found: how each object changes from the base to the head, and what could not be looked at.
//!
//! All of it is data. The report makes the sentences.

mod cause;
mod doubt;
mod fact;
mod field;
mod note;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::cause::{Cause, Fix};
pub use self::doubt::{Doubt, FixedBug, Gap, GapKind, Trigger};
pub use self::fact::{Fact, SnapshotUse};
pub use self::field::Field;
pub use self::note::{Note, StandIn, StandInKind};
use super::object::{ObjectId, ObjectPattern};
use super::verdict::Exit;
use super::version::Versions;

/// A line of a commit's message that begins with this and a colon counts as `--allow`.
pub const TRAILER: &str = "Fluxquake-Allow";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rehearsal {
    pub base: String,
    pub head: String,
    /// All that the repository has, also those that were not played.
    pub clusters: Vec<ClusterResult>,
    /// Each allowance that has accepted something, with those objects.
    pub accepted: Vec<(Allowance, Vec<ObjectId>)>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterResult {
    pub cluster: Cluster,
    /// Those that synced the base.
    pub versions: Option<Versions>,
    pub kustomizations: usize,
    /// How many of those were left asleep, since the change cannot matter to them.
    pub asleep: usize,
    pub orders: Vec<Order>,
    /// The gravest first.
    pub objects: Vec<Changed>,
    /// Those that the change reaches come first.
    pub unrehearsed: Vec<Unrehearsed>,
    pub dangling: Vec<Dangling>,
    /// Those that bear on the change.
    pub stand_ins: BTreeSet<StandIn>,
    pub other_stand_ins: BTreeSet<StandIn>,
    pub fetched: BTreeSet<Fetched>,
    pub snapshot: Option<SnapshotUse>,
    pub notes: Vec<Note>,
    /// Why its rehearsal did not reach its end.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    pub name: String,
    /// The folder or the file at which Flux starts.
    pub entry: String,
    pub role: Role,
}

/// What a cluster has to do with the change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Played,
    /// It reads none of the changed files.
    NotReached,
    /// It may read a changed file, and a flag has chosen another cluster.
    NotChosen,
}

/// Someone's word that the harm to these objects is intended, or that they need no rehearsal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub objects: ObjectPattern,
    /// `None` for `--allow`.
    pub trailer: Option<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub commit: String,
    pub author: String,
}

/// A workload still names an object that the change takes away. Its next pod will not start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dangling {
    pub workload: ObjectId,
    pub lost: ObjectId,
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
    /// Images and chart versions come first.
    pub fields: Vec<Field>,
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
        self.clusters.iter().map(ClusterResult::exit).fold(Exit::Success, Exit::and)
    }
}

impl ClusterResult {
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
        let (harm, causes, fields) = Default::default();
        Self { object, action, harm, causes, fix: None, fields, race: None, allowed: false }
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
