//! The reasons why a rehearsal cannot say what a change does to an object.

use serde::{Deserialize, Serialize};

use crate::model::object::ObjectId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "doubt", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Doubt {
    OtherCluster,
    OtherSource {
        source: ObjectId,
    },
    /// The folder of `--map` stands for both versions of the source.
    MappedSourceChanges {
        source: ObjectId,
    },
    ChartNotPlayed,
    RemoteChartDependency,
    HostNotAllowed {
        host: String,
    },
    /// With `--offline`.
    NotCached {
        source: String,
    },
    FetchFailed {
        source: String,
        message: String,
    },
    NoHelmController {
        message: String,
    },
    /// The helm-controller that ran would pass over this field.
    LaterHelmField {
        field: String,
    },
    SkippedHook {
        hook: ObjectId,
    },
    NoController,
    MissingFiles {
        gap: Gap,
    },

    FailsAtBase {
        message: String,
    },
    /// It has not followed git since `suspended` was suspended, and that was before the commits that were replayed.
    Behind {
        suspended: ObjectId,
    },
    /// The harm follows if the cluster is at the base, and not if Flux refused an earlier commit.
    DependsOnPast,
    /// Git once had this object, so the cluster may still have it.
    Leftover {
        kind: String,
        name: String,
        removed_by: Option<String>,
    },
    HistoryCutShort,
    /// The snapshot shows it stuck or suspended at a revision that the lab cannot give it.
    StuckAt {
        revision: String,
    },
    /// The snapshot has this Kustomization or release, and the lab cannot make it.
    OnlyInCluster,
    /// The snapshot shows this field in its spec, and git does not.
    SetByHand {
        field: String,
    },
    /// The change reaches this object, which it names only in the real cluster or which only that has.
    NeedsInCluster {
        needed: ObjectId,
    },
    /// The head is the first to declare it, and the snapshot has it.
    AlreadyLive,
    /// Its real state may decide whether data is erased, and the snapshot could not read its kind.
    UnreadKind,
    /// It may own an object that the snapshot lacks, and that owns a PVC. `None` if the snapshot lacks the PVCs.
    MayOwn {
        unread: Option<ObjectId>,
    },
    /// The snapshot's inventory has this object, and the lab's does not.
    AlsoApplied {
        object: ObjectId,
    },
    /// The snapshot has other values under these keys than git.
    OtherValues {
        holder: ObjectId,
        keys: Vec<String>,
    },
    /// A CRD drops a version that an earlier commit stored, and someone may have migrated since.
    OnceStored {
        message: String,
    },

    MadeUpValue {
        message: String,
    },
    MadeUpName {
        successor: ObjectId,
    },
    EncryptedVariables {
        names: Vec<String>,
    },
    EncryptedFields,
    UnknownValues {
        holder: ObjectId,
    },
    PatchedCiphertext,
    MayNotDecrypt {
        path: String,
    },
    NewVariables {
        names: Vec<String>,
    },
    /// The base builds only on the guess that Flux takes these for empty, or that an optional ConfigMap has them.
    UnsetVariables {
        names: Vec<String>,
    },
    NotInGit {
        needed: ObjectId,
    },
    MakerChanges {
        maker: ObjectId,
    },
    NewKind {
        api_version: String,
    },

    UnknownKind,
    MayBeReplaced,
    UnknownContents {
        filled_by: Option<ObjectId>,
    },
    UnboundVolume,
    MayBeAdopted {
        release: ObjectId,
    },
    GoesWithItsMaker {
        maker: ObjectId,
    },
    /// `action` completes "its operator may …".
    ActsOnOthers {
        action: String,
    },
    Expires {
        mark: String,
    },
    Autoscaled {
        by: ObjectId,
    },
    UnservedWebhook {
        service: ObjectId,
    },

    SourceNotReady {
        message: String,
    },
    UntriedFields {
        fields: Vec<String>,
    },
    InvalidHealthRule,
    MayNotRead {
        checked: ObjectId,
    },
    UntriedCredentials {
        used_by: ObjectId,
    },
    NotFetched,
    NotReconciled,
    LabFailure {
        message: String,
    },
    ForeignFinalizer {
        finalizer: String,
    },
    LeftToFinalize {
        owner: ObjectId,
    },

    FollowsOtherRef {
        reference: String,
    },
    RootChanges,
    /// Nothing in git says what applies this object, whose manifest lies with the root Kustomizations.
    BesideTheRoots {
        object: ObjectId,
    },
    MergeConflict {
        target: String,
        files: Vec<String>,
    },
    LaterFields {
        fields: Vec<String>,
    },
    FixedBug {
        bug: FixedBug,
    },
    UpgradeNotPlayed {
        to: String,
    },
    FlagsNotFollowed {
        flags: Vec<String>,
    },
    FluxDependsOnIt,
    RestsOnSecret,
}

/// The way in which a change reaches an object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    Itself,
    File(String),
    Object(ObjectId),
}

/// A file that Flux does not get in the lab as it would in the real cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// In the user's repository.
    pub path: String,
    pub kind: GapKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// These entries of a kustomization.yaml would have to be fetched.
    Remote(Vec<String>),
    Submodule,
    /// It is so large that it is loaded only if a Kustomization is seen to read it.
    NotLoaded,
    TooLarge,
    /// Its aliases, its depth or its number of nodes are past the limits.
    TooComplex,
    /// A filter of git's decides what is committed.
    Filtered,
    /// It cannot be parsed, so it cannot be checked for what it would fetch.
    Unreadable,
    /// It cannot be unpacked within the limits, so it cannot be checked either.
    BadArchive,
}

/// A bug in pruning that only earlier releases of kustomize-controller have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FixedBug {
    /// An object under `ssa: Ignore` is pruned, and one that a reconcile skips drops out of the inventory.
    SkippedObjects,
    /// The inventory cannot be read back.
    UnderscoreInName,
}
