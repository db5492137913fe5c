//! The kinds that keep a number of pods running.

use super::view::{Condition, Malformed, View};
use super::{Health, Status};

/// How Kubernetes spells "no deadline".
const NO_DEADLINE: i64 = i32::MAX as i64;

pub fn deployment(object: View, conditions: &[Condition]) -> Health {
    let progress = || conditions.iter().filter(|condition| condition.kind == "Progressing");
    if let Some(exceeded) = progress().find(|condition| condition.reason == "ProgressDeadlineExceeded") {
        return exceeded.means(Status::Failed);
    }
    // Without a deadline the controller reports no progress at all.
    let is_rolled_out = object.number("/spec/progressDeadlineSeconds").is_none_or(|seconds| seconds == NO_DEADLINE)
        || progress().any(|condition| condition.status == "True" && condition.reason == "NewReplicaSetAvailable");
    let is_available = conditions.iter().any(|condition| condition.is("Available", "True"));
    let pods = Pods::wanted_by(object);
    pods.short_of(&[("replicas", "created"), ("updatedReplicas", "updated"), ("readyReplicas", "ready")])
        .or_else(|| pods.surplus())
        .or_else(|| {
            Pods { wanted: object.count("updatedReplicas"), object }.short_of(&[("availableReplicas", "available")])
        })
        .or_else(|| unless(is_rolled_out, "its new ReplicaSet is not available"))
        .or_else(|| unless(is_available, "its Available condition is not true"))
        .unwrap_or_else(|| pods.complete())
}

pub fn replica_set(object: View, conditions: &[Condition]) -> Health {
    let pods = Pods::wanted_by(object);
    let failure = conditions.iter().find(|condition| condition.is("ReplicaFailure", "True"));
    let counters =
        [("fullyLabeledReplicas", "labelled"), ("availableReplicas", "available"), ("readyReplicas", "ready")];
    failure
        .map(|failure| failure.means(Status::InProgress))
        .or_else(|| pods.short_of(&counters))
        .or_else(|| pods.surplus())
        .unwrap_or_else(|| pods.complete())
}

pub fn stateful_set(object: View) -> Health {
    if object.text("/spec/updateStrategy/type") == "OnDelete" {
        return Status::Current.because("its pods are updated only when someone deletes them");
    }
    let pods = Pods::wanted_by(object);
    let outdated = || match object.number("/spec/updateStrategy/rollingUpdate/partition").filter(|at| *at != -1) {
        Some(partition) => {
            Pods { wanted: pods.wanted.wrapping_sub(partition), object }.short_of(&[("updatedReplicas", "updated")])
        }
        None => pods.short_of(&[("currentReplicas", "at the current revision")]).or_else(|| {
            let is_updated = object.text("/status/currentRevision") == object.text("/status/updateRevision");
            unless(is_updated, "its current revision is not the newest")
        }),
    };
    pods.short_of(&[("replicas", "created"), ("readyReplicas", "ready")])
        .or_else(|| pods.surplus())
        .or_else(outdated)
        .unwrap_or_else(|| pods.complete())
}

pub fn daemon_set(object: View) -> Result<Health, Malformed> {
    // Its status says how many pods are wanted, so the zeros of a new one would look complete.
    let is_observed = object.strict_number("/metadata/generation")?.is_some()
        && object.strict_number("/status/observedGeneration")?.is_some();
    let Some(wanted) = object.number("/status/desiredNumberScheduled").filter(|wanted| is_observed && *wanted != -1)
    else {
        return Ok(Status::InProgress.because("its controller has not counted the nodes yet"));
    };
    let pods = Pods { wanted, object };
    let counters = [
        ("currentNumberScheduled", "scheduled"),
        ("updatedNumberScheduled", "updated"),
        ("numberAvailable", "available"),
        ("numberReady", "ready"),
    ];
    Ok(pods.short_of(&counters).unwrap_or_else(|| pods.complete()))
}

struct Pods<'a> {
    wanted: i64,
    object: View<'a>,
}

impl<'a> Pods<'a> {
    fn wanted_by(object: View<'a>) -> Self {
        Self { wanted: object.number("/spec/replicas").unwrap_or(1), object }
    }

    /// The first of these counters, each with the word for it, that is too low.
    fn short_of(&self, counters: &[(&str, &str)]) -> Option<Health> {
        counters.iter().find_map(|(field, state)| {
            let count = self.object.count(field);
            unless(count >= self.wanted, &format!("{count} of {} pods are {state}", self.wanted))
        })
    }

    fn surplus(&self) -> Option<Health> {
        let count = self.object.count("replicas");
        unless(count <= self.wanted, &format!("it has {count} pods and wants {}", self.wanted))
    }

    fn complete(&self) -> Health {
        Status::Current.because(format!("{0} of {0} pods are ready", self.wanted))
    }
}

fn unless(is_done: bool, why: &str) -> Option<Health> {
    (!is_done).then(|| Status::InProgress.because(why))
}
