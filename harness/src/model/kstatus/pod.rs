//! Pods.

use std::time::{Duration, SystemTime};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::view::{Condition, Malformed, View};
use super::{Health, Status};

const TIME_TO_SCHEDULE: Duration = Duration::from_secs(15);

pub fn judge(pod: View, conditions: &[Condition], now: SystemTime) -> Result<Health, Malformed> {
    let find = |kind, status| conditions.iter().find(|condition| condition.is(kind, status));
    Ok(match pod.text("/status/phase") {
        "" => Status::InProgress.because("the pod has no phase yet"),
        "Succeeded" => Status::Current.because("the pod has ended in success"),
        "Failed" => Status::Current.because("the pod has ended in failure"),
        "Running" if find("Ready", "True").is_some() => Status::Current.because("the pod is ready"),
        "Running" => match crash_looping(pod)?.join(", ") {
            names if names.is_empty() => Status::InProgress.because("the pod runs and is not ready"),
            names => Status::Failed.because(format!("containers keep crashing: {names}")),
        },
        "Pending" => match find("PodScheduled", "False").filter(|condition| condition.reason == "Unschedulable") {
            Some(unscheduled) if is_young(pod, now) => unscheduled.means(Status::InProgress),
            Some(unscheduled) => unscheduled.means(Status::Failed),
            None => Status::InProgress.because("the pod is pending"),
        },
        phase => return Err(Malformed(format!("`{phase}` is not a phase that tells anything"))),
    })
}

fn is_young(pod: View, now: SystemTime) -> bool {
    let created = pod.text("/metadata/creationTimestamp").parse::<Timestamp>().map(SystemTime::from);
    created.is_ok_and(|created| !now.duration_since(created).is_ok_and(|age| age >= TIME_TO_SCHEDULE))
}

/// Their names, in quotes.
fn crash_looping(pod: View) -> Result<Vec<String>, Malformed> {
    let mut names = Vec::new();
    for container in pod.strict("/status/containerStatuses", Value::as_array, "a list")?.into_iter().flatten() {
        let malformed = || Malformed("an entry of status.containerStatuses has the wrong shape".into());
        if let Some(name) = descend(container, &["name"]).ok_or_else(malformed)?
            && descend(container, &["state", "waiting", "reason"]).ok_or_else(malformed)? == Some("CrashLoopBackOff")
        {
            names.push(format!("\"{name}\""));
        }
    }
    Ok(names)
}

/// The text below these keys, if they are there. The outer `None` is a value of another type, `null` included.
fn descend<'a>(value: &'a Value, keys: &[&str]) -> Option<Option<&'a str>> {
    match keys {
        [] => value.as_str().map(Some),
        [key, rest @ ..] => value.as_object()?.get(*key).map_or(Some(None), |field| descend(field, rest)),
    }
}
