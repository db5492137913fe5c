//! The built-in kinds that have one short rule each.

use super::view::{Condition, View};
use super::{Health, Status};

pub fn service(object: View) -> Health {
    if object.text("/spec/type") == "LoadBalancer" && object.text("/spec/clusterIP").is_empty() {
        Status::InProgress.because("the load balancer has no cluster IP yet")
    } else {
        Status::Current.because("the service is ready")
    }
}

pub fn claim(object: View) -> Health {
    match object.text("/status/phase") {
        "Bound" => Status::Current.because("the PVC is bound"),
        "" => Status::InProgress.because("the PVC is not bound"),
        phase => Status::InProgress.because(format!("the PVC is not bound: it is {phase}")),
    }
}

pub fn job(object: View, conditions: &[Condition]) -> Health {
    let ended = conditions.iter().find_map(|condition| match (condition.kind, condition.status) {
        ("Complete", "True") => Some(condition.means(Status::Current)),
        ("Failed", "True") => Some(condition.means(Status::Failed)),
        _ => None,
    });
    ended.unwrap_or_else(|| match object.text("/status/startTime") {
        "" => Status::InProgress.because("the job has not started"),
        _ => Status::Current.because("the job has started"),
    })
}

pub fn definition(conditions: &[Condition]) -> Health {
    let decided = conditions.iter().find_map(|condition| match (condition.kind, condition.status) {
        ("Established", "True") => Some(condition.means(Status::Current)),
        ("Established", "False") if condition.reason == "Installing" => None,
        ("Established" | "NamesAccepted", "False") => Some(condition.means(Status::Failed)),
        _ => None,
    });
    decided.unwrap_or_else(|| Status::InProgress.because("the kind is not served yet"))
}
