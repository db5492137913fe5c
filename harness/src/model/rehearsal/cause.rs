//! The links in the chain that leads to a change of an object, and what would have prevented it.

use serde::{Deserialize, Serialize};

use crate::model::object::ObjectId;

/// A `target` of `None` is the object that the chain is about, so objects with the same fate have equal chains.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "cause", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Cause {
    Pruned {
        by: Option<ObjectId>,
        target: Option<ObjectId>,
        moved_to: Option<String>,
    },
    PrunedItself {
        owner: ObjectId,
    },
    Finalized {
        by: Option<ObjectId>,
        target: Option<ObjectId>,
    },
    Forced {
        by: Option<ObjectId>,
        target: Option<ObjectId>,
        refusal: String,
    },
    NewChartVersion {
        release: ObjectId,
        chart: String,
        from: String,
        to: String,
        target: Option<ObjectId>,
    },
    /// `by` is `None` if the link before this one names the release.
    DeletedByHelm {
        by: Option<ObjectId>,
        target: Option<ObjectId>,
    },
    Deleted {
        target: Option<ObjectId>,
    },
    Cascade,
    /// The snapshot shows that this is among its owners, or among theirs.
    OwnedBy {
        owner: ObjectId,
    },
    OwnsPvc {
        claim: ObjectId,
    },
    /// The snapshot shows that this owner, which was not played, has applied it.
    AppliedBy {
        owner: ObjectId,
    },
    LosesInCluster {
        needed: ObjectId,
    },
    OnceResumed {
        owner: ObjectId,
    },
    ScaledDown,
    /// Two owners apply the target, and `by` prunes it if it was the last to do so.
    MayBePruned {
        by: ObjectId,
        other: ObjectId,
        target: Option<ObjectId>,
    },

    VolumeErased {
        guessed: bool,
    },
    OperatorErases {
        data: String,
    },
    RefusedAndForced {
        field: String,
        data: String,
    },
    DestructiveUpdate {
        field: String,
        data: String,
    },
    PvcsGoWithNamespace,
    VolumeReleased,
    TokenOf {
        account: ObjectId,
    },
    Vital,
    ScaledToZero,
    Uninstalled,
    NewIdentity {
        part: String,
        from: String,
        to: String,
    },

    Protected {
        policy: String,
    },
    StillDeclared {
        owner: ObjectId,
    },
    PruneTurnedOff {
        owner: ObjectId,
    },

    OwnerDeleted {
        owner: ObjectId,
    },
    Left {
        owner: ObjectId,
    },
    KeptByPolicy {
        policy: String,
    },
    KeptByOwner {
        owner: ObjectId,
    },
    FluxSaid {
        message: String,
    },
    Untracked,

    NotReady {
        reason: String,
        message: String,
    },
    /// The dependency at the end of its chain of waiting.
    HeldBack {
        by: ObjectId,
    },
    NeverFinalized {
        message: String,
    },
    NoDecryption {
        owner: ObjectId,
    },
    Lacks {
        needed: ObjectId,
    },
    ChecksHealthOf {
        gone: ObjectId,
    },
    Deadlock {
        with: ObjectId,
    },
    ExceedsQuota {
        object: ObjectId,
        quota: ObjectId,
    },
    NeverBound {
        claim: ObjectId,
    },
    KindNotServed {
        object: ObjectId,
    },
    NeverDecrypted,
    StartsSuspended {
        checked: ObjectId,
    },
    Unwatched,
}

impl Cause {
    /// The same link, for the chain of another object than `subject`.
    #[must_use]
    pub fn naming(mut self, subject: &ObjectId) -> Self {
        if let Self::Pruned { target, .. }
        | Self::Finalized { target, .. }
        | Self::Forced { target, .. }
        | Self::NewChartVersion { target, .. }
        | Self::DeletedByHelm { target, .. }
        | Self::Deleted { target }
        | Self::MayBePruned { target, .. } = &mut self
        {
            target.get_or_insert_with(|| subject.clone());
        }
        self
    }
}

/// Most have to be merged by themselves, since Flux deletes by what is live and not by what the same commit says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "fix", rename_all = "kebab-case")]
pub enum Fix {
    DisablePruning { object: ObjectId },
    PruneFalse { owner: ObjectId },
    OrphanOnDeletion { owner: ObjectId },
    KeepInChart { object: ObjectId },
    RetainWhenScaled { set: ObjectId },
    DoNotForce { object: ObjectId },
    KeepAccount { account: ObjectId, owner: ObjectId },
    MoveInSteps { root: ObjectId, from: String },
}
