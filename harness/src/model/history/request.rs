//! A request to the API server, as the proxy saw it.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::object::ObjectId;
use crate::model::version::Controller;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub actor: Actor,
    pub verb: Verb,
    pub object: ObjectId,
    /// From the API server, or from a fault in its place. `None` if it was never answered.
    pub code: Option<u16>,
    /// Why it was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The fault that interfered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// The owner named by the labels of the object that was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<ObjectId>,
    /// The policy in the object that was sent, if it says to leave an existing object alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// Of the object that a write reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// Of the object after a write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<u64>,
    /// For a dry run that was refused: whether the API server would have accepted the manifest as a new object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valid_as_new: Option<bool>,
    /// The user that it was made as, if that is not its sender.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impersonated: Option<String>,
    /// For a dry run that was accepted, or an apply that had none before it: the fields to which the API server gave another value, as JSON pointers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewritten: Vec<String>,
    /// What a status write sent. It is never saved.
    #[serde(skip)]
    pub status_body: Option<Arc<str>>,
}

impl Request {
    pub fn new(actor: Actor, verb: Verb, object: ObjectId) -> Self {
        Self {
            actor,
            verb,
            object,
            code: None,
            message: None,
            fault: None,
            owner: None,
            policy: None,
            uid: None,
            resource_version: None,
            valid_as_new: None,
            impersonated: None,
            rewritten: Vec::new(),
            status_body: None,
        }
    }

    /// Whether the API server carried it out, even if a fault then lost the reply.
    pub fn succeeded(&self) -> bool {
        matches!(self.code, Some(200..300))
    }
}

/// Who sends a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    /// kustomize-controller.
    #[default]
    Kustomize,
    /// source-controller.
    Source,
    /// helm-controller.
    Helm,
    /// A program in a `run` step.
    Cli,
    /// The scenario's own steps, which play the cluster's admin. No fault applies to them.
    Admin,
}

impl Actor {
    pub fn controller(self) -> Option<Controller> {
        match self {
            Self::Kustomize => Some(Controller::Kustomize),
            Self::Source => Some(Controller::Source),
            Self::Helm => Some(Controller::Helm),
            Self::Cli | Self::Admin => None,
        }
    }
}

impl From<Controller> for Actor {
    fn from(controller: Controller) -> Self {
        match controller {
            Controller::Kustomize => Self::Kustomize,
            Controller::Source => Self::Source,
            Controller::Helm => Self::Helm,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kustomize => Controller::Kustomize.name(),
            Self::Source => Controller::Source.name(),
            Self::Helm => Controller::Helm.name(),
            Self::Cli => "command",
            Self::Admin => "admin",
        })
    }
}

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Get,
    List,
    Watch,
    /// Any write with `dryRun`.
    DryRun,
    /// A server-side apply that is not dry.
    Apply,
    /// Any other PATCH.
    Patch,
    Create,
    Update,
    Delete,
    /// A write to the status subresource.
    Status,
}

impl Verb {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Get | Self::List | Self::Watch | Self::DryRun)
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DryRun => f.write_str("DRY-RUN"),
            verb => f.write_str(&format!("{verb:?}").to_uppercase()),
        }
    }
}
