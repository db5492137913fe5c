//! What happens to the apps after their first sync.

use itertools::Itertools;
use serde_json::{Value, json};

use super::Dice;
use super::app::{App, expanded, says};
use super::feature::Feature::*;
use super::feature::{Feature, Features, MOVES};
use super::manifests::{EDITION, Entry, POLICY_PREFIX, PROBE, SUBJECT};
use super::script::{MAIN, Script};
use super::spec::merged;

/// All that decides which objects a manifest stands for.
const NAMING: [Feature; 5] = [TargetNamespace, Retarget, NamePrefix, NewPrefix, NameSuffix];

struct Course {
    script: Script,
    /// The spell that lasts.
    spell: Option<Feature>,
    /// The subject and its twins after they have left git, and the position of their app.
    removed: Option<(usize, Vec<Entry>)>,
}

/// Also returns the events that could not happen, such as an edit of an object that is not live.
pub fn play(script: Script, features: &Features, dice: Dice) -> (Vec<Value>, Vec<Feature>) {
    let (mut course, mut impossible) = (Course { script, spell: None, removed: None }, Vec::new());
    for event in features.iter().filter(|it| it.is_event()).sorted_by_key(|event| turn(*event, dice)) {
        let outlasts = |spell| event != Delete || spell == Suspended;
        if event.is_spell() || MOVES.contains(&event) || !course.spell.is_some_and(outlasts) {
            course.end_spell();
        }
        if course.happen(event).is_none() {
            impossible.push(event);
        } else if event.is_spell() {
            course.script.expect(&format!("while-{event}"));
            course.spell = Some(event);
        } else {
            course.script.expect(&format!("after-{event}"));
            course.spell.take_if(|_| event == Delete);
            course.end_spell();
        }
    }
    course.end_spell();
    (course.script.steps, impossible)
}

/// Events that would leave nothing for the others come last, and a spell may come before any.
fn turn(event: Feature, dice: Dice) -> u32 {
    let last = [Remove, Restore, Delete].iter().position(|it| *it == event);
    last.map_or_else(|| dice.rng(event).u32(..if event.is_spell() { 160 } else { 100 }), |at| 120 + 20 * at as u32)
}

impl Course {
    fn happen(&mut self, event: Feature) -> Option<()> {
        let script = &mut self.script;
        let home = script.apps.iter().position(|app| app.find(SUBJECT).is_some());
        match event {
            Add => script.apps[MAIN].entries.push(Entry::config_map("added")),
            Change => script.apps.iter_mut().flat_map(|app| &mut app.entries).for_each(Entry::change),
            DropAnnotation => {
                for entry in subjects(&mut script.apps[home?]) {
                    entry.merge(&json!({"metadata": {"annotations": {"spare": null}}}));
                }
            }
            Rename => {
                for entry in subjects(&mut script.apps[home?]) {
                    let name = &mut entry.manifest["metadata"]["name"];
                    *name = format!("{}2", name.as_str()?).into();
                }
            }
            Remove => self.removed = Some((home?, take_subjects(&mut script.apps[home?]))),
            Restore => self.removed.take().map(|(home, subjects)| script.apps[home].entries.extend(subjects))?,
            Move | MoveOldOwnerFirst | Split => hand_over(script, event)?,
            Delete => {
                script.delete_main_app();
                return Some(());
            }
            PersonEdits | PersonAddsField | PersonDeletes | PersonProtects | PersonPauses | PersonIgnores => {
                interfere(script, event, home?)?;
            }
            Unhealthy => report_health(script, false)?,
            _ => script.apps[MAIN].features.set(event, true),
        }
        match event {
            MoveOldOwnerFirst => script.deliver_in_order(0..script.apps.len()),
            _ => script.deliver(),
        }
        Some(())
    }

    fn end_spell(&mut self) {
        let Some(spell) = self.spell.take() else { return };
        if spell == Unhealthy {
            report_health(&mut self.script, true);
        }
        self.script.apps[MAIN].features.set(spell, false);
        self.script.deliver();
        self.script.expect(&format!("after-{spell}"));
    }
}

fn subjects(app: &mut App) -> impl Iterator<Item = &mut Entry> {
    app.entries.iter_mut().filter(|entry| entry.is_subject_or_twin())
}

fn take_subjects(app: &mut App) -> Vec<Entry> {
    app.entries.extract_if(.., |entry| entry.is_subject_or_twin()).collect()
}

/// The subject and its twins go to another Kustomization, and stay the same objects. Nobody does that while the apply fails.
fn hand_over(script: &mut Script, event: Feature) -> Option<()> {
    let main = script.apps[MAIN].clone();
    if main.find(SUBJECT).is_none() || !script.model.is_ready(&main) {
        return None;
    }
    if event == Split {
        let features = main.features.without(|feature| !NAMING.contains(&feature));
        script.apps.push(App { features, ..App::empty("other", main.dice) });
    }
    for mut entry in take_subjects(&mut script.apps[MAIN]) {
        let id = main.find(entry.role)?.id;
        let metadata = if event == Split {
            json!({"name": expanded(entry.manifest["metadata"]["name"].as_str()?)})
        } else {
            json!({"name": id.name, "namespace": Some(id.namespace).filter(|namespace| !namespace.is_empty())})
        };
        entry.merge(&json!({"metadata": metadata}));
        script.apps.last_mut()?.entries.push(entry);
    }
    Some(())
}

/// A person acts on the live subject, and Flux looks again.
fn interfere(script: &mut Script, event: Feature, home: usize) -> Option<()> {
    let subject = script.apps[home].find(SUBJECT).filter(|it| script.model.is_live(&it.id))?;
    let policy = |key: &str| format!("{POLICY_PREFIX}{key}");
    let (key, value, lasts) = match event {
        PersonEdits => ("edition".into(), "by-hand", false),
        PersonAddsField => ("note".into(), "by-hand", says(&subject.object, "ssa", "Merge")),
        PersonProtects => (policy("prune"), "disabled", true),
        PersonPauses => (policy("reconcile"), "disabled", true),
        PersonIgnores => (policy("ssa"), "Ignore", true),
        _ => {
            script.step("delete", subject.id.to_string());
            script.model.delete(&subject.id);
            script.reconcile(home);
            return Some(());
        }
    };
    // An edit goes to the others too, which shows how far an ignore rule reaches.
    let others =
        script.apps[home].declared().into_iter().filter(|it| event == PersonEdits && it.watched.contains(&EDITION));
    let ids = [subject.id].into_iter().chain(others.map(|it| it.id)).unique().filter(|id| script.model.is_live(id));
    let patch = json!({"metadata": {"annotations": {key: value}}});
    let manager = match event {
        PersonAddsField => Some("kubectl-edit"),
        PersonEdits => script.apps[home].dice.pick(event, &[None, Some("kubectl-edit")]),
        _ => None,
    };
    for id in ids.collect_vec() {
        script.step("patch", merged([json!({"object": id.to_string(), "merge": patch, "fieldManager": manager})]));
        script.model.edit(&id, &patch, lasts);
    }
    script.reconcile(home);
    Some(())
}

/// The workload plays the probe's controller, and Flux looks again.
fn report_health(script: &mut Script, is_healthy: bool) -> Option<()> {
    let app = &script.apps[MAIN];
    let id = app.find(PROBE)?.id;
    // Only the expression knows that `Broken` is bad.
    let kind = if app.has(HealthExpression) { "Broken" } else { "Stalled" };
    let condition = json!({"type": kind, "status": "True", "reason": "Test", "message": "", "lastTransitionTime": "2025-01-01T00:00:00Z"});
    let status = json!({"conditions": Vec::from_iter((!is_healthy).then_some(condition))});
    script.model.is_live(&id).then(|| {
        script.step("status", json!({"object": id.to_string(), "merge": status}));
        script.model.edit(&id, &json!({"status": status}), true);
        script.reconcile(MAIN);
    })
}
