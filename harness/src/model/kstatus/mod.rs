//! Whether a Kubernetes object has reached the state that its spec asks for.
//!
//! [`compute`] gives the same status as kstatus, the Go library by which Flux judges health. It does no I/O
//! and never panics.
//!
//! ```
//! use std::time::SystemTime;
//!
//! use fluxquake::kstatus::{Status, compute};
//!
//! let claim = serde_json::json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"}});
//! let health = compute(&claim, SystemTime::now());
//! assert_eq!(health.status, Status::InProgress);
//! assert_eq!(health.message, "the PVC is not bound: it is Pending");
//! ```
//!
//! # The rules
//!
//! The first that applies decides:
//!
//! 1. An object with a `deletionTimestamp` is `Terminating`.
//! 2. One whose `status.observedGeneration` differs from its generation is `InProgress`.
//! 3. A true `Reconciling` condition means `InProgress`, and a true `Stalled` one `Failed`.
//! 4. Deployments, ReplicaSets, StatefulSets, DaemonSets, Pods, Jobs, Services, PVCs and CRDs have rules of
//!    their own. ConfigMaps, Secrets, CronJobs and PodDisruptionBudgets are `Current`.
//! 5. Anything else is `InProgress` while its `Ready` condition is false or unknown, and `Current` otherwise.
//!
//! As in the Go library, a Job is `Current` once it has started, and so is a Pod that has ended in failure.

mod built_in;
mod pod;
mod view;
mod workload;

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::view::{Malformed, View};

/// How far an object has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    /// Its controller is still working towards its spec.
    InProgress,
    /// Its controller has given up, or is getting nowhere.
    Failed,
    /// It is as its spec asks.
    Current,
    /// It has been deleted, and finalizers keep it.
    Terminating,
    /// It does not exist.
    NotFound,
    /// It is too malformed to tell.
    Unknown,
}

/// A status, and the reason for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// The verdict.
    pub status: Status,
    /// For people. Its wording may change.
    pub message: String,
}

/// Judges anything that serializes as a Kubernetes object: JSON, a `DynamicObject`, or a typed resource.
///
/// `None` and `null` are [`Status::NotFound`], so the result of kube's `get_opt` can be passed as it is. `now`
/// matters only to a Pod that cannot be scheduled, which has 15 seconds before it counts as failed.
pub fn compute(object: &impl Serialize, now: SystemTime) -> Health {
    match serde_json::to_value(object) {
        Ok(object) => of(&object, now),
        Err(error) => Status::Unknown.because(error.to_string()),
    }
}

pub(crate) fn of(object: &Value, now: SystemTime) -> Health {
    if object.is_null() {
        return Status::NotFound.because("it does not exist");
    }
    judge(View(object), now).unwrap_or_else(|Malformed(why)| Status::Unknown.because(why))
}

fn judge(object: View, now: SystemTime) -> Result<Health, Malformed> {
    let (group, kind) = object.group_and_kind()?;
    if object.strict("/metadata/deletionTimestamp", Value::as_str, "text")?.is_some_and(|at| !at.is_empty()) {
        return Ok(Status::Terminating.because("it is being deleted"));
    }
    if let Some(generation) = object.strict_number("/metadata/generation")?
        && let Some(observed) = object.strict_number("/status/observedGeneration")?
        && observed != generation
    {
        return Ok(Status::InProgress.because(format!("its status is of generation {observed}, not {generation}")));
    }
    let conditions = object.conditions()?;
    let standard = conditions.iter().find_map(|condition| match (condition.kind, condition.status) {
        ("Reconciling", "True") => Some(condition.means(Status::InProgress)),
        ("Stalled", "True") => Some(condition.means(Status::Failed)),
        _ => None,
    });
    if let Some(health) = standard {
        return Ok(health);
    }
    Ok(match (group, kind) {
        ("apps" | "extensions", "Deployment") => workload::deployment(object, &conditions),
        ("apps" | "extensions", "ReplicaSet") => workload::replica_set(object, &conditions),
        ("apps" | "extensions", "DaemonSet") => workload::daemon_set(object)?,
        ("apps", "StatefulSet") => workload::stateful_set(object),
        ("", "Pod") => pod::judge(object, &conditions, now)?,
        ("", "Service") => built_in::service(object),
        ("", "PersistentVolumeClaim") => built_in::claim(object),
        ("batch", "Job") => built_in::job(object, &conditions),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => built_in::definition(&conditions),
        ("", "ConfigMap" | "Secret") | ("batch", "CronJob") | ("policy", "PodDisruptionBudget") => {
            Status::Current.because("it has nothing to wait for")
        }
        _ => {
            let ready = conditions.iter().find_map(|condition| match (condition.kind, condition.status) {
                ("Ready", "True") => Some(condition.means(Status::Current)),
                ("Ready", "False" | "Unknown") => Some(condition.means(Status::InProgress)),
                _ => None,
            });
            ready.unwrap_or_else(|| Status::Current.because("nothing in its status says otherwise"))
        }
    })
}

impl Status {
    pub(crate) fn because(self, message: impl Into<String>) -> Health {
        Health { status: self, message: message.into() }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.status, self.message)
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::apps::v1::Deployment;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("{kind: A, metadata: {generation: 2}, status: {observedGeneration: 1}}", "InProgress: its status is of")]
    #[case("{kind: A, status: {conditions: [{type: Stalled, status: 'True', message: m}]}}", "Failed: Stalled=True: m")]
    #[case("{apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 3}}", "InProgress: 0 of 3 pods are labelled")]
    #[case("{kind: A, metadata: {generation: one}}", "Unknown: metadata.generation is not a whole number")]
    #[case("{kind: A, status: {conditions: [{status: true}]}}", "Unknown: a condition's status is not text")]
    #[case("{kind: A, status: fine}", "Unknown: status is not a map")]
    #[case("{metadata: {}}", "Unknown: it has no kind")]
    #[case("[1]", "Unknown: it is not an object")]
    fn says_why(#[case] yaml: &str, #[case] expected: &str) {
        let health = of(&crate::model::yaml::parse(yaml).unwrap(), SystemTime::now()).to_string();
        assert!(health.starts_with(expected), "{health}");
    }

    #[test]
    fn takes_what_a_kube_client_returns() {
        assert_eq!(compute(&Some(Deployment::default()), SystemTime::now()).status, Status::InProgress);
        assert_eq!(compute(&None::<Deployment>, SystemTime::now()).status, Status::NotFound);
    }

    #[rstest]
    #[case(14, Status::InProgress)]
    #[case(15, Status::Failed)]
    fn a_pod_has_fifteen_seconds_to_find_a_node(#[case] age: u64, #[case] expected: Status) {
        let pod = "{kind: Pod, metadata: {creationTimestamp: '1970-01-01T00:00:00Z'}, status: {phase: Pending, \
                   conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}}";
        let now = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(age);
        assert_eq!(of(&crate::model::yaml::parse(pod).unwrap(), now).status, expected);
    }
}
