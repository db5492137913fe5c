//! Groups the harm of a rehearsal by its cause.

use std::mem::discriminant;

use itertools::Itertools;
use serde::Serialize;

use super::words;
use crate::model::rehearsal::{Cause, Changed, Order, Rehearsal};
use crate::model::text::{count, some_of};

/// More incidents than this that begin in the same way are told as one.
const MAX_ALIKE: usize = 5;

/// The gravest harm that one cause does. Its lesser harms are among the remarks.
#[derive(Serialize)]
pub struct Incident {
    pub label: String,
    pub is_allowed: bool,
    pub objects: Vec<String>,
    /// The chain of causes of the first object.
    pub chain: Vec<String>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Copy)]
struct Harm<'r> {
    change: &'r Changed,
    cluster: &'r str,
}

/// Returns the gravest incidents first, and the allowed ones last.
pub fn incidents(rehearsal: &Rehearsal) -> Vec<Incident> {
    let all = rehearsal.clusters.iter().flat_map(|result| {
        let harmed = result.objects.iter().filter(|change| !change.harm.is_empty());
        harmed.map(|change| Harm { change, cluster: &result.cluster.name })
    });
    let all = all.sorted_by_key(|harm| (harm.change.allowed, harm.change.gravity())).collect_vec();
    let (waiting, own): (Vec<Harm>, Vec<Harm>) =
        all.iter().partition(|harm| all.iter().any(|other| harm.waits_for(other)));

    let by_cause = grouped(own, |gravest, other| share_a_cause(gravest.change, other.change));
    let mut groups = Vec::new();
    for alike in grouped(by_cause, |first, other| begin_alike(first[0].change, other[0].change)) {
        if alike.len() > MAX_ALIKE { groups.push(alike.concat()) } else { groups.extend(alike) }
    }
    groups.sort_by_key(|group| (group[0].change.allowed, group[0].change.gravity()));
    groups.into_iter().map(|group| Incident::of(group, &waiting, rehearsal)).collect()
}

/// Each item joins the first group whose first item it belongs with.
fn grouped<T>(items: Vec<T>, belongs: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| belongs(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Two harms of one kind stay apart unless they came about in the same way, so that neither is a mere remark.
fn share_a_cause(gravest: &Changed, other: &Changed) -> bool {
    let is_lesser = gravest.harm.first() != other.harm.first() && gravest.fix.is_some();
    (gravest.allowed, &gravest.fix, gravest.race) == (other.allowed, &other.fix, other.race)
        && (gravest.causes == other.causes || (is_lesser && gravest.causes.first() == other.causes.first()))
}

fn begin_alike(one: &Changed, other: &Changed) -> bool {
    let is_same_start = match (one.causes.first(), other.causes.first()) {
        (Some(Cause::NotReady { reason, .. }), Some(Cause::NotReady { reason: its, .. })) => reason == its,
        (own, its) => own.map(discriminant) == its.map(discriminant),
    };
    is_same_start && (one.allowed, one.race) == (other.allowed, other.race)
}

impl Harm<'_> {
    fn waits_for(&self, other: &Self) -> bool {
        matches!(self.change.causes.last(), Some(Cause::HeldBack { by }) if *by == other.change.object)
            && (self.cluster, self.change.allowed) == (other.cluster, other.change.allowed)
    }
}

impl Incident {
    fn of(mut group: Vec<Harm>, waiting: &[Harm], rehearsal: &Rehearsal) -> Self {
        group.sort_by_key(|harm| harm.change.gravity());
        let Changed { object, causes, race, allowed, .. } = group[0].change;
        let by_harm = group.iter().chunk_by(|harm| harm.change.harm.first());
        let mut by_harm = by_harm.into_iter().map(|(harm, all)| {
            let label = harm.map(|harm| harm.to_string().replace('-', " ").to_uppercase()).unwrap_or_default();
            (label, names_of(all, rehearsal))
        });
        let (label, objects) = by_harm.next().unwrap_or_default();

        let mut remarks = Vec::new();
        let gravest = group.iter().take_while(|harm| harm.change.harm.first() == group[0].change.harm.first());
        if !gravest.map(|harm| &harm.change.causes).all_equal() {
            remarks.push(format!(
                "this is how it comes about for {object}, and the JSON report has the causes for \
                                  each object"
            ));
        }
        remarks.extend(by_harm.map(|(label, objects)| format!("also {label}: {}", some_of(&objects))));
        let held_back = names_of(waiting.iter().filter(|harm| group.iter().any(|own| harm.waits_for(own))), rehearsal);
        if !held_back.is_empty() {
            remarks.push(format!("also BREAKS, by waiting for it: {}", some_of(&held_back)));
        }
        remarks.extend(race.map(race_in_words).map(String::from));
        remarks.extend(fix_for(&group));
        Self {
            label: if *allowed { format!("ALLOWED {label}") } else { label },
            is_allowed: *allowed,
            objects,
            chain: causes.iter().map(words::cause).collect(),
            remarks,
        }
    }
}

fn names_of<'r>(harms: impl Iterator<Item = &'r Harm<'r>>, rehearsal: &Rehearsal) -> Vec<String> {
    let harms = harms.collect_vec();
    let clusters = harms.iter().map(|harm| (&harm.change.object, harm.cluster)).into_group_map();
    let objects = harms.iter().map(|harm| &harm.change.object).unique();
    objects.map(|id| words::with_clusters(&id.to_string(), &clusters[id], rehearsal)).collect()
}

fn race_in_words(order: Order) -> &'static str {
    match order {
        Order::ParentsFirst => {
            "this is a race: it happens if parents get the commit first, and siblings in order of name"
        }
        Order::ChildrenFirst => {
            "this is a race: it happens if a Kustomization gets the commit before its parent or its sibling"
        }
    }
}

fn fix_for(group: &[Harm]) -> Option<String> {
    let mut fixes = group.iter().filter_map(|harm| harm.change.fix.as_ref()).map(words::fix).unique();
    let first = fixes.next()?;
    Some(match fixes.count() {
        0 => format!("to prevent it: {first}"),
        others => format!("to prevent it: {first}, and do the like in {}", count(others, "other place")),
    })
}
