//! `in-sync`: when Flux reports success for a revision, each field that it declares has to be live.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::flux::{self, Owner};
use crate::judge::declared::Declarations;
use crate::model::history::{Cause, Change, Declared, Event, Failure, Harm, History, Request, Verb};
use crate::model::object::{Object, ObjectId, fields};
use crate::model::text::{count, some_of};

pub fn judge(history: &History) -> Option<Failure> {
    let (declarations, mut lives) = (Declarations::of(history), HashMap::<ObjectId, Life>::new());
    let (mut judged, mut stale) = (HashSet::new(), BTreeMap::new());
    history.replay(|moment| match moment.event {
        Event::Object { change: Change::Deleted, .. } => {}
        Event::Object { object, .. } => lives.entry(object.id()).or_default().versions.push((moment.index, object)),
        Event::Request(request) if request.owner.is_some() && flux::applier(request.actor).is_some() => {
            lives.entry(request.object.clone()).or_default().requests.push((moment.index, request));
        }
        Event::Settled => {
            for owner in flux::owners(moment.world).filter(|owner| owner.claims_success()) {
                let last = declarations.last_built(owner, moment.index);
                let Some((began, builds)) = last.filter(|(began, _)| judged.insert(*began)) else { continue };
                // An object that is missing is a matter for `honest-status`.
                let life = |id: &ObjectId| lives.get(id).filter(|_| moment.world.get(id).is_some());
                let unmet = |declared: &Declared| {
                    let unmet = life(&declared.id)?.unmet(declared.manifest.as_ref()?, owner, began)?;
                    Some(((declared.id.clone(), owner.id()), unmet))
                };
                // Of the builds that Flux may have made, the one that fits best counts.
                let by_build = builds.iter().map(|build| build.iter().filter_map(unmet).collect::<Vec<_>>());
                for (key, unmet) in by_build.min_by_key(Vec::len).unwrap_or_default() {
                    stale.entry(key).or_insert(unmet);
                }
            }
        }
        _ => {}
    });
    let harms = stale.iter().map(|((id, owner), unmet)| {
        (
            Harm::new(id.clone(), Some(owner.clone()), Cause::OutOfSync),
            format!("{}, as {owner} declares it", some_of(&unmet.fields)),
        )
    });
    let summary = |stale| format!("Flux reported success with {} out of sync", count(stale, "object"));
    Failure::of(harms, summary, || stale.values().flat_map(|unmet| unmet.evidence).collect())
}

pub fn blind_spot(history: &History) -> Option<String> {
    let declarations = Declarations::of(history);
    let successes = history.changes().filter_map(|(position, _, it)| Some((position, Owner::of(it)?)));
    successes.filter(|(_, owner)| owner.claims_success()).find_map(|(position, owner)| {
        let (_, builds) = declarations.last_built(owner, position)?;
        let unread = builds.into_iter().flatten().find(|declared| declared.manifest.is_none() && !declared.varies)?;
        Some(format!("Flux applied {} for {}, and fluxquake has no age key that decrypts it", unread.id, owner.id()))
    })
}

/// What has happened to one object so far, with the positions.
#[derive(Default)]
struct Life<'h> {
    versions: Vec<(usize, &'h Object)>,
    /// Flux's applies and dry runs.
    requests: Vec<(usize, &'h Request)>,
}

struct Unmet {
    /// In words.
    fields: Vec<String>,
    evidence: [usize; 2],
}

impl Life<'_> {
    /// The fields that no version has had since the reconcile which `began` there was done with the object. What
    /// someone else changes after that is not Flux's fault.
    fn unmet(&self, manifest: &Object, owner: Owner, began: usize) -> Option<Unmet> {
        // Without drift correction, a change by someone else stays until Flux next has a reason to write.
        let since = if owner.rules.corrects_drift(&owner, manifest) { began } else { 0 };
        let own = || {
            self.requests.iter().rev().filter(|(at, it)| *at > since && it.succeeded() && it.owner == Some(owner.id()))
        };
        let applied =
            own().find(|(_, request)| flux::has_applied(request)).and_then(|(_, request)| request.resource_version);
        let at_the_start = self.versions.iter().rposition(|(at, _)| *at < since).unwrap_or(0);
        let first =
            self.versions.iter().rposition(|(_, it)| Some(it.resource_version()) == applied).unwrap_or(at_the_start);
        let versions = &self.versions[first..];

        // Another version of the API may spell the same field differently.
        let is_exempt =
            |live: &Object| owner.rules.exclusion(live).is_some() || live["apiVersion"] != manifest["apiVersion"];
        if owner.rules.hands_off(manifest).is_some() || versions.iter().any(|(_, live)| is_exempt(live)) {
            return None;
        }
        // A patch holds only some of the fields, so each of those tells a part.
        let dry_run = own().find(|(_, request)| request.verb == Verb::DryRun);
        let rewritten = dry_run
            .into_iter()
            .chain(own().filter(|(_, it)| flux::has_applied(it)))
            .flat_map(|(_, request)| &request.rewritten)
            .map(String::as_str);
        let excused: Vec<_> = rewritten.chain(owner.rules.ignored_fields(&owner, manifest)).collect();

        let (position, live) = versions.first()?;
        let mut pointers = fields::unmet(manifest, live);
        pointers.retain(|pointer| !excused.iter().any(|excused| fields::is_within(pointer, excused)));
        for (_, later) in &versions[1..] {
            pointers.retain(|pointer| fields::unmet(manifest, later).contains(pointer));
        }
        let describe = |pointer: &String| {
            let [wanted, found] = [manifest, live].map(|it| it.pointer(pointer).map_or("not set".into(), brief));
            format!("{pointer} is {found} and not {wanted}")
        };
        (!pointers.is_empty())
            .then(|| Unmet { fields: pointers.iter().map(describe).collect(), evidence: [*position, began] })
    }
}

fn brief(value: &serde_json::Value) -> String {
    Some(value.to_string()).filter(|text| text.len() <= 80).unwrap_or("a long value".into())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map, policy};
    use crate::model::history::Actor;

    fn data(value: &str) -> Value {
        json!({"data": {"key": value}})
    }

    fn edit(story: &mut Story, patch: Value) -> &mut Story {
        story.write(Actor::Admin, Verb::Patch, &map("a"), patch)
    }

    fn ignore(story: &mut Story, rule: Value) -> &mut Story {
        story.kustomization("apps", json!({"ignore": [rule]}))
    }

    fn dry_run(story: &mut Story, rewritten: &str) {
        story.dry_run("apps", &map("a"), &[rewritten]);
    }

    /// The live value is `old`, and revision 2 declares `new` with these `extras`.
    fn judged(before: fn(&mut Story), extras: Value, during: fn(&mut Story)) -> Option<Failure> {
        let mut story = Story::synced(&[map("a")]);
        before(edit(&mut story, data("old")));
        during(story.attempt("apps", "2", Some(&[map("a")])).with_manifest(&[data("new"), extras]));
        judge(&story.finish("apps", &[map("a")]).history)
    }

    #[test]
    fn says_which_field_is_not_live() {
        let failure = judged(|_| {}, json!({}), |_| {}).unwrap();
        assert_eq!(failure.objects, [Harm::new(map("a"), Some(kustomization_id("apps")), Cause::OutOfSync)]);
        assert!(failure.details[0].contains(r#"/data/key is "old" and not "new""#), "{failure:?}");
    }

    #[rstest]
    #[case::applied(|it: &mut Story| _ = it.apply("apps", &map("a"), data("new")), false)]
    #[case::applied_wrongly(|it: &mut Story| _ = it.apply("apps", &map("a"), data("other")), true)]
    #[case::changed_since(|it: &mut Story| _ = edit(it.apply("apps", &map("a"), data("new")), data("old")), false)]
    #[case::right_for_a_while(|it: &mut Story| _ = edit(edit(it, data("new")), data("old")), false)]
    #[case::made_wrong(|it: &mut Story| _ = edit(it, data("new")).apply("apps", &map("a"), data("old")), true)]
    #[case::taken_by_another(|it: &mut Story| _ = it.apply("apps", &map("a"), data("new")).apply("b", &map("a"), data("b")), false)]
    #[case::rewritten_by_the_server(|it: &mut Story| dry_run(it, "/data/key"), false)]
    #[case::another_field_rewritten(|it: &mut Story| dry_run(it, "/data/other"), true)]
    #[case::deleted(|it: &mut Story| _ = it.delete(Actor::Admin, &map("a")), false)]
    fn what_happens_during_the_reconcile(#[case] during: fn(&mut Story), #[case] fails: bool) {
        assert_eq!(judged(|_| {}, json!({}), during).is_some(), fails);
    }

    #[rstest]
    #[case::right_only_earlier(|it: &mut Story| _ = edit(edit(it, data("new")), data("old")), json!({}), true)]
    #[case::rewritten_only_earlier(|it: &mut Story| dry_run(it, "/data/key"), json!({}), true)]
    #[case(|_: &mut Story| {}, policy("ssa", "IfNotPresent"), false)]
    #[case(|_: &mut Story| {}, json!({"apiVersion": "v2"}), false)]
    #[case(|it: &mut Story| _ = edit(it, policy("reconcile", "disabled")), json!({}), false)]
    #[case(|it: &mut Story| _ = ignore(it, json!({"paths": ["/data"]})), json!({}), false)]
    #[case(|it: &mut Story| _ = ignore(it, json!({"paths": ["/data/other"]})), json!({}), true)]
    #[case(|it: &mut Story| _ = ignore(it, json!({"paths": ["/data"], "target": {"kind": "Config.*", "name": "a"}})), json!({}), false)]
    #[case(|it: &mut Story| _ = ignore(it, json!({"paths": ["/data"], "target": {"kind": "Config"}})), json!({}), true)]
    #[case(|it: &mut Story| _ = ignore(it, json!({"paths": ["/data"], "target": {"labelSelector": "x"}})), json!({}), true)]
    fn what_the_user_has_chosen(#[case] before: fn(&mut Story), #[case] extras: Value, #[case] fails: bool) {
        assert_eq!(judged(before, extras, |_| {}).is_some(), fails);
    }

    #[test]
    fn a_reconcile_that_has_not_succeeded_claims_nothing() {
        let mut story = Story::default();
        story.kustomization("apps", json!({})).set(&map("a"), data("old")).attempt("apps", "1", Some(&[map("a")]));
        assert_eq!(blind_spot(&story.history), None);
        assert_eq!(judge(&story.with_manifest(&[data("new")]).event(Event::Settled).history), None);
    }

    #[test]
    fn a_manifest_that_could_not_be_read_is_no_verdict() {
        assert!(blind_spot(&Story::synced(&[map("a")]).history).unwrap().contains("ConfigMap/app/a"));
    }
}
