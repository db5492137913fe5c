//! `reason`, `message`, `events` and `log`: what Flux says.

use anyhow::Result;

use super::Complaint;
use crate::lab::Lab;
use crate::model::history::Cause;
use crate::model::object::{Object, ObjectId};
use crate::model::version::Controller;
use crate::scenario::step::text_rule::TextRule;

pub fn as_reason(expected: &str, object: &Object) -> Option<Complaint> {
    let ready = object.condition("Ready");
    let reason = ready.map_or("missing", |ready| ready.reason);
    let summary = format!("the reason of {} is {reason}, not {expected}", object.id());
    let details = quoted(ready.map_or("", |ready| ready.message).lines());
    (reason != expected).then(|| Complaint { details, ..Complaint::new(Cause::WrongReason, summary, &object.id()) })
}

pub fn in_conditions(rule: &TextRule, object: &Object) -> Option<Complaint> {
    let messages: Vec<_> = object.conditions().map(|condition| condition.message).collect();
    against(rule, &format!("the status of {}", object.id()), &messages.join("\n"), vec![object.id()])
}

pub async fn in_events(rule: &TextRule, id: &ObjectId, lab: &Lab) -> Result<Option<Complaint>> {
    let events = lab.access.backstage.events(id).await?;
    let lines: Vec<_> =
        events.iter().map(|event| format!("{}: {}", event.text("/reason"), event.text("/message"))).collect();
    Ok(against(rule, &format!("the list of events of {id}"), &lines.join("\n"), vec![id.clone()]))
}

pub fn in_logs(rule: &TextRule, lab: &Lab) -> Result<Option<Complaint>> {
    let is_of_controller = |name: &str| Controller::ALL.iter().any(|controller| name.starts_with(controller.name()));
    let logs: String = lab.logs()?.into_iter().filter(|(name, _)| is_of_controller(name)).map(|(_, log)| log).collect();
    Ok(against(rule, "the log", &logs, Vec::new()))
}

/// Quotes the offending lines, or else the last few.
fn against(rule: &TextRule, subject: &str, text: &str, about: Vec<ObjectId>) -> Option<Complaint> {
    let summary = rule.complaints(subject, text).join("; ");
    let mut details = quoted(text.lines().filter(|line| rule.forbids(line)));
    if details.is_empty() {
        details = quoted(crate::model::text::tail(text, 3).lines());
    }
    (!summary.is_empty()).then_some(Complaint { summary, details, about, cause: Cause::WrongText })
}

fn quoted<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    lines.map(|line| format!("| {line}")).collect()
}
