//! All that a report says, in its order and in words, before it is given a format.

use itertools::Itertools;
use serde::Serialize;

use super::incident::{Incident, incidents};
use super::{doubts, facts, fields, summary, words};
use crate::flux::readable;
use crate::model::object::ObjectId;
use crate::model::rehearsal::{
    Action, Allowance, Changed, ClusterResult, Dangling, Fetched, Rehearsal, Role, TRAILER, Unrehearsed,
};
use crate::model::text::{count, some_of};
use crate::model::verdict::Exit;

/// With more objects of one kind in one namespace than this, the line that accepts them has a wildcard.
const MAX_NAMED_IN_TRAILERS: usize = 10;

#[derive(Serialize)]
pub struct Page {
    pub verdict: String,
    pub passes: bool,
    pub headline: String,
    pub incidents: Vec<Incident>,
    pub sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct Section {
    pub title: &'static str,
    /// Whether a reviewer has to see the section without a click.
    pub is_open: bool,
    pub form: Form,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    List,
    /// Lines to be copied as they are.
    Code,
    Diff,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Entry {
    pub line: String,
    pub details: Vec<String>,
}

/// Says which clusters each line is about.
#[derive(Clone, Copy)]
struct Places<'r>(&'r Rehearsal);

impl Page {
    pub fn of(rehearsal: &Rehearsal) -> Self {
        let places = Places(rehearsal);
        let doubts = |is_wanted: fn(&Unrehearsed) -> bool| {
            places.lines(|result| {
                let wanted = result.unrehearsed.iter().filter(|unrehearsed| is_wanted(unrehearsed));
                wanted.map(|unrehearsed| format!("{}: {}", unrehearsed.object, doubts::why(unrehearsed))).collect()
            })
        };
        let accepted = rehearsal.accepted.iter().map(|(allowance, objects)| acceptance(allowance, objects).into());
        let open = |title, form, entries| Section { title, is_open: true, form, entries };
        let folded = |title, form, entries| Section { title, is_open: false, form, entries };
        let mut sections = vec![
            open("Why it broke off", Form::List, places.lines(|it| it.error.iter().map(|why| readable(why)).collect())),
            open("Not rehearsed, though the change reaches it", Form::List, doubts(Unrehearsed::blocks)),
            open("If that is intended, accept it in the message of a commit", Form::Code, trailers(rehearsal)),
            open("Accepted", Form::List, accepted.collect()),
            open("Not rehearsed, and allowed", Form::List, doubts(|unrehearsed| unrehearsed.allowed)),
            open("Warnings", Form::List, places.lines(|result| result.dangling.iter().map(warning).collect())),
            open(
                "From the snapshot",
                Form::List,
                places.lines(|result| result.snapshot.iter().flat_map(facts::lines).collect()),
            ),
            open("Deletions", Form::List, places.lines(deletions_of)),
            folded("Changes", Form::Diff, places.entries(changes_of)),
            folded("Not rehearsed, and not reached by the change", Form::List, doubts(|it| it.trigger.is_none())),
            folded("Fetched", Form::List, places.lines(|result| result.fetched.iter().map(download).collect())),
            folded("Stand-ins", Form::List, places.lines(stand_ins_of)),
            folded("Notes", Form::List, notes(rehearsal)),
        ];
        sections.retain(|section| !section.entries.is_empty());
        Self {
            verdict: summary::verdict(rehearsal),
            passes: rehearsal.exit() == Exit::Success,
            headline: summary::headline(rehearsal),
            incidents: incidents(rehearsal),
            sections,
        }
    }
}

impl From<String> for Entry {
    fn from(line: String) -> Self {
        Self { line, details: Vec::new() }
    }
}

impl Places<'_> {
    fn lines(self, of_cluster: impl Fn(&ClusterResult) -> Vec<String>) -> Vec<Entry> {
        self.entries(|result| of_cluster(result).into_iter().map(Entry::from).collect())
    }

    /// What several clusters have in common is said once.
    fn entries(self, of_cluster: impl Fn(&ClusterResult) -> Vec<Entry>) -> Vec<Entry> {
        let clusters = self.0.clusters.iter();
        let all =
            clusters.flat_map(|result| of_cluster(result).into_iter().map(|entry| (entry, &*result.cluster.name)));
        let all = all.collect_vec();
        let names = all.iter().map(|(entry, name)| (entry, *name)).unique().into_group_map();
        let labelled =
            |entry: &Entry| Entry { line: words::with_clusters(&entry.line, &names[entry], self.0), ..entry.clone() };
        all.iter().map(|(entry, _)| entry).unique().map(labelled).collect()
    }
}

fn deletions_of(result: &ClusterResult) -> Vec<String> {
    let deletions = result.objects.iter().filter(|change| is_a_deletion(change)).collect_vec();
    let names = distinct_names(deletions.iter().map(|change| change.object.clone()).collect());
    deletions.iter().zip(names).map(|(change, name)| heading(change.action, &name)).collect()
}

/// Adds the API group to the names of objects that differ only in their group.
fn distinct_names(ids: Vec<ObjectId>) -> Vec<String> {
    let counts = ids.iter().counts_by(ObjectId::to_string);
    let name = |id: ObjectId| {
        let kind = if counts[&id.to_string()] > 1 { id.qualified_kind() } else { id.kind.clone() };
        ObjectId { kind, ..id }.to_string()
    };
    ids.into_iter().map(name).collect()
}

fn is_a_deletion(change: &Changed) -> bool {
    matches!(change.action, Action::Delete | Action::Replace)
}

fn changes_of(result: &ClusterResult) -> Vec<Entry> {
    // Other sections report harms and deletions, so this one lists them only to show their changed fields.
    let is_told_elsewhere = |change: &Changed| !change.harm.is_empty() || is_a_deletion(change);
    let shown = result.objects.iter().filter(|change| !is_told_elsewhere(change) || !change.fields.is_empty());
    let versions_first = shown.sorted_by_key(|change| !change.fields.first().is_some_and(|field| field.is_a_version()));
    let entry = |change: &Changed| Entry {
        line: heading(change.action, &change.object.to_string()),
        details: change.fields.iter().flat_map(fields::lines).collect(),
    };
    versions_first.map(entry).collect()
}

fn heading(action: Action, object: &str) -> String {
    format!("{:<7} {object}", action.to_string())
}

fn trailers(rehearsal: &Rehearsal) -> Vec<Entry> {
    let clusters = || rehearsal.clusters.iter();
    let harmed = clusters().flat_map(|result| &result.objects).filter(|change| change.fails());
    let doubted = clusters().flat_map(|result| &result.unrehearsed).filter(|doubt| doubt.blocks());
    let objects = harmed.map(|change| &change.object).chain(doubted.map(|doubt| &doubt.object)).unique().collect_vec();
    let alike = objects.iter().counts_by(|id| (&id.kind, &id.namespace));
    let pattern = |id: &&ObjectId| {
        let is_one_of_many = alike[&(&id.kind, &id.namespace)] > MAX_NAMED_IN_TRAILERS;
        ObjectId { name: if is_one_of_many { "*".into() } else { id.name.clone() }, ..ObjectId::clone(id) }
    };
    let names = distinct_names(objects.iter().map(pattern).unique().collect());
    names.iter().map(|name| format!("{TRAILER}: {name}").into()).collect()
}

fn acceptance(allowance: &Allowance, objects: &[ObjectId]) -> String {
    format!("{}, by {}", some_of(&distinct_names(objects.to_vec())), words::allowance(allowance))
}

fn warning(Dangling { workload, lost }: &Dangling) -> String {
    format!("{workload} still refers to {lost}, which this change takes away. Its next pod may not start.")
}

fn download(Fetched { source, version, digest }: &Fetched) -> String {
    [source, version, digest].into_iter().filter(|part| !part.is_empty()).dedup().join(" ")
}

fn stand_ins_of(result: &ClusterResult) -> Vec<String> {
    let by_kind = result.stand_ins.iter().chunk_by(|stand_in| stand_in.kind);
    let line = |(kind, all): (_, Vec<&String>)| format!("{}: {}", words::stand_in(kind), some_of(&all));
    by_kind.into_iter().map(|(kind, all)| (kind, all.map(|stand_in| &stand_in.subject).collect())).map(line).collect()
}

fn notes(rehearsal: &Rehearsal) -> Vec<Entry> {
    let mut notes = Places(rehearsal).lines(|result| {
        let controllers = result.versions.iter().flat_map(|versions| versions.controllers());
        let controllers = controllers.map(|(name, spec)| format!("{name} {spec}")).join(", ");
        let ran = result.versions.as_ref().map(|_| format!("The rehearsal ran on {controllers}."));
        let asleep = count(result.asleep, "Kustomization");
        let slept =
            (result.asleep > 0).then(|| format!("The change cannot matter to {asleep}, which Flux did not sync."));
        ran.into_iter().chain(slept).chain(result.notes.iter().map(words::note)).collect()
    });
    let unreached = rehearsal.clusters.iter().filter(|result| result.cluster.role == Role::NotReached);
    let unreached = unreached.map(|result| &result.cluster.name).collect_vec();
    if !unreached.is_empty() && rehearsal.clusters.len() > 1 {
        notes.push(format!("The change does not reach {}.", unreached.iter().join(", ")).into());
    }
    notes.extend(rehearsal.notes.iter().map(|note| Entry::from(words::note(note))));
    notes
}
