//! What a reader of a rehearsal should know, though it decides nothing.

use serde::{Deserialize, Serialize};

use super::Allowance;
use crate::model::object::ObjectId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "note", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Note {
    NoFileDiffers,
    UnreadManifests { files: Vec<String> },
    NewCluster { entry: String },
    Merged { target: String },
    SettingsWaitForMerge,
    BaseSettingsUnreadable,
    UnusedKind { kind: String },
    UnusedAllowance { allowance: Allowance },
    BadTrailer { commit: String, why: String },
    PinDidNotRun { pin: String, why: String },
    Upgraded { controller: String, to: String },
    FlagsNotFollowed { controller: String, flags: Vec<String> },
    Replayed { from: String },
    FailsAtBase { owner: ObjectId, still_fails: bool, message: String },
    Suspended { owner: ObjectId, suspended: ObjectId },
    TwoOwners { object: ObjectId, owners: Vec<ObjectId> },
    ChartNotReleased { release: ObjectId },
    EndsWithFluxDown,
    SnapshotWouldHelp,
    SnapshotComesWithTheChange { path: String },
    ClusterRuns { program: String, version: String, played: String },
}

/// What the lab has in place of something that only the real cluster has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StandIn {
    pub kind: StandInKind,
    /// An object, a kind or a file.
    pub subject: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StandInKind {
    HealthChecks,
    Hooks,
    SkippedHook,
    LoosenedSchema,
    RandomValues,
    Signature,
    UnplayedChart,
    ServedSource,
    UnfetchedSource,
    BootstrapFile,
    EncryptedFile,
    Variables,
    AppliedByHand,
    Namespace,
    AnyObjectCrd,
    FluxCrd,
    SnapshotCrd,
    ControllerCrd,
    RetiredVersion,
    LenientVariables,
    StorageClass,
    StaticVolume,
    ErasedVolume,
    KeptVolume,
    StatefulSetPvc,
    Webhook,
    MutatingPolicy,
    ExtensionServer,
}

impl StandIn {
    pub fn new(kind: StandInKind, subject: impl ToString) -> Self {
        Self { kind, subject: subject.to_string() }
    }
}
