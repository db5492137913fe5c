//! What a failed check found.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::object::ObjectId;

/// Why a check did not hold. `summary` and `details` are for people; programs read `objects`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub at: Option<Location>,
    pub summary: String,
    pub details: Vec<String>,
    #[serde(default)]
    pub objects: Vec<Harm>,
    /// The positions in the history that show how it came about.
    pub evidence: Vec<usize>,
}

/// One object that a check found fault with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Harm {
    pub object: ObjectId,
    /// The owner that declares the object, or that applied it.
    pub owner: Option<ObjectId>,
    pub cause: Cause,
    /// Set if Flux deleted the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Deleted>,
}

/// What is wrong with an object. These words are part of the JSON results, and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NeverTracked,
    DroppedFromInventory,
    OwnerDeleted,
    Declared,
    Protected,
    OwnedByAnother,
    Adopted,
    Overwritten,
    DataLost,
    Missing,
    Unhealthy,
    Panicked,
    Exited,
    OutOfSync,
    Suspended,
    NotImpersonated,
    ForbiddenReference,
    DependencyNotReady,
    NotReleased,
    Neglected,
    Overdue,
    Restless,
    NotGone,
    NotTerminating,
    Deleted,
    Untracked,
    StillTracked,
    WrongReason,
    WrongHistory,
    WrongText,
    WrongHealth,
    RuleFailed,
    NotPredicted,
    WrongField,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Deleted {
    /// The owner whose reconcile sent the DELETE, if the history tells.
    pub by: Option<ObjectId>,
    pub means: Means,
}

/// How Flux came to delete an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Means {
    Prune,
    /// To replace it.
    Force,
    /// It went with its Namespace, its CRD or its parent.
    Cascade,
}

impl Failure {
    /// `None` if nothing is harmed. Each harm comes with the sentence that describes it.
    pub fn of(
        harms: impl IntoIterator<Item = (Harm, String)>,
        summary: impl FnOnce(usize) -> String,
        evidence: impl FnOnce() -> Vec<usize>,
    ) -> Option<Self> {
        let describe = |(harm, words): (Harm, String)| (format!("{}   {words}", harm.object), harm);
        let (details, objects): (Vec<_>, Vec<_>) = harms.into_iter().map(describe).unzip();
        let harmed = objects.len();
        (harmed > 0).then(|| Self { at: None, summary: summary(harmed), details, objects, evidence: evidence() })
    }

    /// One failure for a check that has found both.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.summary = format!("{}; {}", self.summary, other.summary);
        self.details.extend(other.details);
        self.objects.extend(other.objects);
        self.evidence.extend(other.evidence);
        self
    }
}

impl Harm {
    pub fn new(object: ObjectId, owner: Option<ObjectId>, cause: Cause) -> Self {
        Self { object, owner, cause, deleted: None }
    }
}

/// A line in a scenario file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u64,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
