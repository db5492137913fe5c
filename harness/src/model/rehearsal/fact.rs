//! What a snapshot of the real cluster has contributed to a verdict.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::object::ObjectId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotUse {
    pub context: String,
    pub taken_at: String,
    /// When the rehearsal began.
    pub age_in_seconds: u64,
    /// How many commits the base is ahead of the cluster. `None` if the base does not have the cluster's commit.
    pub commits_since: Option<usize>,
    pub facts: BTreeSet<Fact>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "fact", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Fact {
    ReclaimPolicy {
        object: ObjectId,
        policy: String,
    },
    Owns {
        object: ObjectId,
        claim: ObjectId,
    },
    Holds {
        object: ObjectId,
        objects: usize,
    },
    Protected {
        object: ObjectId,
        by: String,
    },
    /// Flux undoes what kubectl has set.
    OnlyByKubectl {
        object: ObjectId,
        setting: String,
    },
    /// The base has this protection, and the cluster does not.
    Unprotected {
        object: ObjectId,
        lacks: String,
    },
    /// Flux has applied this setting, and the base no longer has it.
    Dropped {
        object: ObjectId,
        setting: String,
    },
    /// The cluster has `force`, and the base does not.
    Forced {
        object: ObjectId,
    },
    /// A commit since the snapshot may have replaced the object that had this protection.
    MayBeNewer {
        object: ObjectId,
        had: String,
    },
    Scaled {
        object: ObjectId,
        replicas: u8,
    },
    Suspended {
        object: ObjectId,
    },
    Behind {
        object: ObjectId,
        commit: String,
    },
    OnlyInCluster {
        object: ObjectId,
    },
    Variables {
        object: ObjectId,
    },
    /// Git gives these keys other values.
    OtherValues {
        object: ObjectId,
        keys: Vec<String>,
    },
    Schema {
        object: ObjectId,
    },
    Unread {
        kinds: Vec<String>,
    },
}

impl Fact {
    pub fn object(&self) -> Option<&ObjectId> {
        match self {
            Self::ReclaimPolicy { object, .. }
            | Self::Owns { object, .. }
            | Self::Holds { object, .. }
            | Self::Protected { object, .. }
            | Self::OnlyByKubectl { object, .. }
            | Self::Unprotected { object, .. }
            | Self::Dropped { object, .. }
            | Self::Forced { object }
            | Self::MayBeNewer { object, .. }
            | Self::Scaled { object, .. }
            | Self::Suspended { object }
            | Self::Behind { object, .. }
            | Self::OnlyInCluster { object }
            | Self::Variables { object }
            | Self::OtherValues { object, .. }
            | Self::Schema { object } => Some(object),
            Self::Unread { .. } => None,
        }
    }
}
