//! The first and the last line of a report: what was rehearsed, and the verdict.

use itertools::Itertools;

use crate::model::rehearsal::{Action, ClusterResult, Note, Rehearsal, Role};
use crate::model::text::{count, some_of};
use crate::model::verdict::Exit;

const ACTIONS: [(Action, &str); 5] = [
    (Action::Create, "created"),
    (Action::Update, "updated"),
    (Action::Replace, "replaced"),
    (Action::Delete, "destroyed"),
    (Action::Orphan, "orphaned"),
];

pub fn headline(rehearsal: &Rehearsal) -> String {
    let Rehearsal { base, head, clusters, .. } = rehearsal;
    let named = |role| clusters.iter().filter(|it| it.cluster.role == role).map(|it| &it.cluster.name).collect_vec();
    let (played, left_out) = (named(Role::Played), named(Role::NotChosen));
    let place =
        if clusters.len() > 1 && !played.is_empty() { format!(" on {}", some_of(&played)) } else { String::new() };
    let mut sentences = vec![format!("Rehearsed {base}..{head}{place}:")];
    if played.is_empty() {
        let reader = if left_out.is_empty() { "no cluster reads a" } else { "the chosen cluster reads no" };
        sentences.push(format!("{reader} changed file. No object changes."));
    } else {
        let kustomizations = clusters.iter().map(|result| result.kustomizations).sum();
        sentences.push(format!("{}. {}.", count(kustomizations, "Kustomization"), tally(clusters)));
    }
    if !left_out.is_empty() {
        let were = if left_out.len() == 1 { "was" } else { "were" };
        sentences.push(format!("The change reaches other clusters too: {} {were} not played.", some_of(&left_out)));
    }
    sentences.extend(clusters.iter().flat_map(substitutes).unique());
    let blockers = blockers(rehearsal);
    if !blockers.is_empty() {
        sentences.push(format!("Not rehearsed: {}.", some_of(&blockers)));
    }
    sentences.join(" ")
}

pub fn verdict(rehearsal: &Rehearsal) -> String {
    let objects = || rehearsal.clusters.iter().flat_map(|result| &result.objects);
    let has_broken_off = rehearsal.clusters.iter().any(|result| result.error.is_some());
    match rehearsal.exit() {
        Exit::Failure => format!("This change harms {}.", count(objects().filter(|it| it.fails()).count(), "object")),
        Exit::NoVerdict if has_broken_off => "There is no verdict: the rehearsal broke off.".into(),
        Exit::NoVerdict => format!("There is no verdict: {} could not be rehearsed.", some_of(&blockers(rehearsal))),
        Exit::Success if objects().any(|change| change.allowed) => {
            "This change does only the harm that is allowed.".into()
        }
        Exit::Success if !rehearsal.accepted.is_empty() => {
            "What was rehearsed does no harm, and the rest is allowed.".into()
        }
        Exit::Success if rehearsal.clusters.iter().any(|result| result.cluster.role == Role::NotChosen) => {
            "This change does no harm to the chosen cluster.".into()
        }
        Exit::Success if rehearsal.notes.contains(&Note::NoFileDiffers) => "There is no change to rehearse.".into(),
        Exit::Success => "This change does no harm.".into(),
    }
}

/// Names the controllers that ran in place of those which the repository pins.
fn substitutes(result: &ClusterResult) -> impl Iterator<Item = String> {
    result.notes.iter().filter_map(|note| {
        let Note::PinDidNotRun { pin, .. } = note else { return None };
        let ran = result.versions.as_ref()?.controllers().map(|(name, spec)| format!("{name} {spec}")).join(" and ");
        Some(format!("It ran on {ran}, in place of the pinned {pin}."))
    })
}

fn tally(clusters: &[ClusterResult]) -> String {
    let counts = clusters.iter().flat_map(|result| &result.objects).map(|change| change.action.to_string()).counts();
    let words =
        ACTIONS.iter().filter_map(|(action, word)| Some(format!("{} {word}", counts.get(&action.to_string())?)));
    if counts.is_empty() { "No object changes".into() } else { words.collect_vec().join(", ") }
}

/// What takes the verdict away.
fn blockers(rehearsal: &Rehearsal) -> Vec<String> {
    let blocking = rehearsal.clusters.iter().flat_map(|result| &result.unrehearsed).filter(|doubt| doubt.blocks());
    blocking.map(|unrehearsed| unrehearsed.object.to_string()).unique().collect()
}
