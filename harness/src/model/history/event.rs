//! The things that a history records.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Location, Request};
use crate::model::object::{Object, ObjectId};
use crate::model::version::Controller;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    /// A step began.
    Step {
        summary: String,
        at: Option<Location>,
    },
    /// The controllers had nothing left to do, and every change so far had been recorded.
    #[serde(rename = "rested")]
    Settled,
    /// `files` has the digest of each written file, never its text, and `null` for each removed one.
    Commit {
        id: String,
        branch: String,
        files: BTreeMap<String, Option<String>>,
    },
    /// An artifact was pushed to the registry.
    Published {
        tag: String,
        digest: String,
    },
    /// Stands where the request reached the proxy.
    Request(Request),
    Object {
        change: Change,
        object: Object,
    },
    Command {
        id: Option<String>,
        command: Vec<String>,
        exit: Option<i32>,
        output: String,
    },
    Fault {
        name: String,
        change: FaultChange,
    },
    Controller {
        controller: Controller,
        change: ControllerChange,
    },
    /// Bytes were planted in a Secret or a PVC's volume, or read back.
    Canary {
        holder: ObjectId,
        state: CanaryState,
    },
    /// One of the scenario's own checks was made.
    Checked {
        id: String,
        failure: Option<Failure>,
        /// Its failure counts only if the check with this id fails too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        describes: Option<String>,
    },
    /// A `stopIf` held, so the steps after it were not played.
    CutShort {
        at: Location,
    },
    Declaration(Declaration),
    /// The Kubernetes events about Flux's objects that there were at the end.
    Announcements(Vec<Announcement>),
}

/// A Kubernetes event, without its message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Announcement {
    pub object: ObjectId,
    #[serde(rename = "type")]
    pub severity: String,
    pub reason: String,
    /// What the controller was doing, such as `Prune`. Older controllers do not say.
    pub action: String,
    /// The keys of its annotations, from which notification-controller takes a revision or a commit's status.
    pub metadata: Vec<String>,
    /// How many such events there were.
    pub times: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    /// It was there when the recorder began to watch its kind.
    Found,
    Created,
    Updated,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FaultChange {
    Injected { what: String, fires: Fires },
    Fired,
    Lifted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CanaryState {
    Planted,
    Intact,
    Lost,
}

/// Whether a fault has to take effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fires {
    /// The run is an `error` if it never does, since nothing was tested.
    #[default]
    Required,
    /// Either is fine.
    Optional,
    /// If it does, a check with the fault's name fails.
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ControllerChange {
    Started {
        version: String,
        /// Those that the scenario gave it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        flags: Vec<String>,
    },
    /// The scenario, or the loss of its Deployment, stopped it.
    Stopped {
        why: String,
    },
    /// It ended by itself. `locked_out` if the API server had been refusing its credentials.
    #[serde(rename_all = "camelCase")]
    Exited {
        status: String,
        locked_out: bool,
    },
    Panicked {
        message: String,
    },
    /// It logged an error while reconciling `object`.
    Erred {
        object: ObjectId,
        message: String,
    },
    /// For some seconds it had nothing queued and nothing running, though it had heard of work for `object`.
    Neglected {
        object: ObjectId,
    },
    /// It reconciled `object` again and again, so that the lab could not settle and the run ended here.
    NeverRested {
        object: ObjectId,
    },
}

/// What an owner renders from a commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub uid: String,
    pub generation: i64,
    pub revision: String,
    /// The positions in the history of the variables and the source that went into it.
    #[serde(default)]
    pub inputs: Vec<usize>,
    /// `None` if the commit does not render.
    pub objects: Option<Vec<Declared>>,
    /// Why it does not render.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declared {
    pub id: ObjectId,
    /// Its manifest tells Flux not to apply it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub excluded: bool,
    /// Its template looks at the cluster, the clock or chance, so neither its fields nor its existence are certain.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub varies: bool,
    /// What should be live. It is recorded only if an invariant reads it, and only if it could be decrypted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Object>,
}
