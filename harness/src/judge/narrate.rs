//! One line of plain words for each event.

use crate::flux::Owner;
use crate::model::history::{Actor, Change, ControllerChange, Event, FaultChange, History, Request};
use crate::model::object::{Kind, Object};
use crate::model::text::count;

/// Who did what at this position.
pub fn narrate(history: &History, index: usize) -> (String, String) {
    let scenario = |what| ("scenario".to_owned(), what);
    match &history.entries[index].event {
        Event::Step { summary, .. } => scenario(summary.clone()),
        Event::Settled => scenario("the controllers have settled".into()),
        Event::Commit { id, files, .. } => {
            let files = files.iter().map(|(path, text)| format!("{}{path}", if text.is_some() { '+' } else { '-' }));
            ("git".into(), format!("commit {id:.7}: {}", files.collect::<Vec<_>>().join(" ")))
        }
        Event::Published { tag, digest } => ("registry".into(), format!("publish {tag}@{digest:.14}")),
        Event::Request(request) => (request.actor.to_string(), describe_request(request)),
        Event::Object { change, object } => narrate_change(history, index, *change, object),
        Event::Command { command, exit, .. } => {
            let exit = exit.map_or("a signal".into(), |code| format!("exit {code}"));
            (Actor::Cli.to_string(), format!("{}   {exit}", command.join(" ")))
        }
        Event::Fault { name, change } => scenario(match change {
            FaultChange::Injected { what, .. } => format!("inject \"{name}\": {what}"),
            FaultChange::Fired => format!("fault \"{name}\" fires"),
            FaultChange::Lifted => format!("lift \"{name}\""),
        }),
        Event::Controller { controller, change } => (controller.to_string(), describe_controller(change)),
        Event::Canary { holder, state } => {
            scenario(format!("the canary in {holder} is {}", format!("{state:?}").to_lowercase()))
        }
        Event::Announcements(all) => (
            "cluster".into(),
            format!("has {} about Flux's objects", count(all.iter().map(|alike| alike.times).sum(), "event")),
        ),
        Event::CutShort { at } => scenario(format!("the steps after {at} are not played")),
        Event::Checked { id, failure, .. } => {
            scenario(format!("check {id} {}", if failure.is_some() { "fails" } else { "holds" }))
        }
        Event::Declaration(declaration) => scenario(match &declaration.objects {
            Some(objects) => format!("{} declares {}", declaration.revision, count(objects.len(), "object")),
            None => format!("{} does not render", declaration.revision),
        }),
    }
}

fn narrate_change(history: &History, index: usize, change: Change, object: &Object) -> (String, String) {
    let before = history.changes().rev().find(|(at, _, earlier)| *at < index && earlier.uid() == object.uid());
    let what = match (change, before) {
        (Change::Updated, Some((.., before))) if object.is_terminating() && !before.is_terminating() => {
            "is terminating"
        }
        (Change::Updated, Some((.., before))) if let Some(owner) = Owner::of(object) => {
            return (owner.rules.controller().to_string(), describe_status(before, owner));
        }
        (Change::Found, _) => "exists",
        (Change::Created, _) => "is created",
        (Change::Updated, _) => "is updated",
        (Change::Deleted, _) => "is gone",
    };
    ("cluster".into(), format!("{} {what}", object.id()))
}

fn describe_request(request: &Request) -> String {
    let code = request.code.map_or("no answer".into(), |code| code.to_string());
    let fault = request.fault.as_ref().map(|name| format!(", fault \"{name}\"")).unwrap_or_default();
    format!("{} {}   {code}{fault}", request.verb, request.object)
}

fn describe_status(before: &Object, after: Owner) -> String {
    let (was, is) = (after.rules.inventory(before), after.inventory());
    let inventory = match was.difference(&is).count() {
        _ if was == is => is.len().to_string(),
        // The sizes alone would hide an object that left as another came.
        dropped if dropped > 0 && !is.is_subset(&was) => format!("{} -> {} ({dropped} dropped)", was.len(), is.len()),
        _ => format!("{} -> {}", was.len(), is.len()),
    };
    let ready = after.condition("Ready").map(|ready| format!(", Ready={} {}", ready.status, ready.reason));
    let newest = &after["status"]["history"][0];
    let holdings = match newest["status"].as_str() {
        Some(status) => format!("revision {} {status}", newest["version"]),
        None if after.is(Kind::HELM_RELEASE) => "no release".into(),
        None => format!("inventory {inventory}"),
    };
    format!("status of {}: {holdings}{}", after.id(), ready.unwrap_or_default())
}

fn describe_controller(change: &ControllerChange) -> String {
    match change {
        ControllerChange::Started { version, flags } => {
            format!("starts, {version} {}", flags.join(" ")).trim_end().into()
        }
        ControllerChange::Stopped { why } => format!("stops: {why}"),
        ControllerChange::Exited { status, .. } => format!("ends by itself, {status}"),
        ControllerChange::Panicked { message } => format!("panics: {message}"),
        ControllerChange::Erred { object, message } => format!("fails on {object}: {message}"),
        ControllerChange::Neglected { object } => format!("is idle, and has not acted on {object}"),
        ControllerChange::NeverRested { object } => format!("does not stop reconciling {object}"),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};

    fn inventory(story: &mut Story, names: &str) {
        story.finish("apps", &names.split(' ').map(map).collect::<Vec<_>>()).history.entries.pop();
    }

    #[rstest]
    #[case(|it: &mut Story| _ = it.terminate(Actor::Admin, &map("a")), "cluster", "ConfigMap/app/a is terminating")]
    #[case(|it: &mut Story| _ = it.terminate(Actor::Admin, &map("a")).set(&map("a"), json!({})), "cluster", "ConfigMap/app/a is updated")]
    #[case(|it: &mut Story| _ = it.set(&map("a"), json!({})), "cluster", "ConfigMap/app/a is updated")]
    #[case(|it: &mut Story| _ = it.disturb(&map("a"), "f"), "kustomize-controller", r#"GET ConfigMap/app/a   500, fault "f""#)]
    #[case(|it: &mut Story| _ = it.start("--a"), "kustomize-controller", "starts, v1 --a")]
    #[case(|it: &mut Story| inventory(it, "a b"), "kustomize-controller", "apps: inventory 2, Ready=True")]
    #[case(|it: &mut Story| inventory(it, "a"), "kustomize-controller", "apps: inventory 2 -> 1, Ready")]
    #[case(|it: &mut Story| inventory(it, "a b c"), "kustomize-controller", "apps: inventory 2 -> 3, Ready")]
    #[case(|it: &mut Story| inventory(it, "a c"), "kustomize-controller", "apps: inventory 2 -> 2 (1 dropped), Ready")]
    fn says_who_did_what(#[case] tell: fn(&mut Story), #[case] who: &str, #[case] what: &str) {
        let mut story = Story::synced(&[map("a"), map("b")]);
        tell(&mut story);
        let said = narrate(&story.history, story.now() - 1);
        assert!(said.0 == who && said.1.contains(what), "{said:?}");
    }
}
