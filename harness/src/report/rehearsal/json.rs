//! A rehearsal for other programs.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{doubts, words};
use crate::flux::readable;
use crate::model::object::ObjectId;
use crate::model::rehearsal::{
    Allowance, Changed, Cluster, ClusterResult, Dangling, Rehearsal, Role, StandIn, Unrehearsed,
};

pub fn render(rehearsal: &Rehearsal) -> Value {
    let Rehearsal { base, head, clusters, accepted, notes } = rehearsal;
    let objects = clusters.iter().flat_map(|result| result.objects.iter().map(move |change| (change, result)));
    let objects = objects.sorted_by_key(|(change, _)| change.gravity());
    let doubts = clusters.iter().flat_map(|result| result.unrehearsed.iter().map(move |doubt| (doubt, result)));
    let doubts = doubts.sorted_by_key(|(doubt, _)| doubt.trigger.is_none());
    let of_clusters = clusters.iter().flat_map(|result| {
        result.notes.iter().map(|note| words::with_clusters(&words::note(note), &[&result.cluster.name], rehearsal))
    });
    json!({
        "base": base,
        "head": head,
        "clusters": clusters.iter().map(cluster).collect_vec(),
        "versions": clusters.iter().find_map(|result| result.versions.as_ref()).map_or(json!({}), |first| json!(first)),
        "kustomizations": clusters.iter().map(|result| result.kustomizations).sum::<usize>(),
        "orders": clusters.iter().map(|result| &result.orders).max_by_key(|orders| orders.len()),
        "objects": objects.map(changed).collect_vec(),
        "unrehearsed": doubts.map(unrehearsed).collect_vec(),
        "accepted": accepted.iter().map(acceptance).collect_vec(),
        "warnings": clusters.iter().flat_map(warnings).collect_vec(),
        "standIns": clusters.iter().flat_map(stand_ins).collect_vec(),
        "fetched": clusters.iter().flat_map(|result| &result.fetched).sorted().dedup().collect_vec(),
        "error": clusters.iter().find_map(|result| result.error.as_deref()).map(readable),
        "notes": notes.iter().map(words::note).chain(of_clusters).collect_vec(),
    })
}

fn cluster(result: &ClusterResult) -> Value {
    let Cluster { name, entry, role } = &result.cluster;
    json!({
        "name": name,
        "entry": if entry.is_empty() { "." } else { entry },
        "played": *role == Role::Played,
        "reached": *role != Role::NotReached,
        "versions": result.versions,
        "kustomizations": result.kustomizations,
        "asleep": result.asleep,
        "snapshot": result.snapshot,
        "error": result.error.as_deref().map(readable),
    })
}

fn changed((change, result): (&Changed, &ClusterResult)) -> Value {
    let Changed { object, action, harm, causes, fix, fields, race, allowed } = change;
    json!({
        "object": object.to_string(),
        "group": object.group,
        "cluster": result.cluster.name,
        "action": action,
        "harm": harm,
        "chain": causes.iter().map(words::cause).collect_vec(),
        "causes": causes,
        "defence": fix.as_ref().map(words::fix),
        "fields": fields,
        "race": race,
        "allowed": allowed,
    })
}

fn unrehearsed((unrehearsed, result): (&Unrehearsed, &ClusterResult)) -> Value {
    json!({
        "object": unrehearsed.object.to_string(),
        "group": unrehearsed.object.group,
        "cluster": result.cluster.name,
        "why": doubts::why(unrehearsed),
        "cause": unrehearsed.doubt,
        "reached": unrehearsed.trigger.is_some(),
        "allowed": unrehearsed.allowed,
    })
}

fn acceptance((Allowance { objects: pattern, trailer }, objects): &(Allowance, Vec<ObjectId>)) -> Value {
    json!({
        "pattern": pattern,
        "objects": objects.iter().map(ObjectId::to_string).collect_vec(),
        "author": trailer.as_ref().map(|signature| &signature.author),
        "commit": trailer.as_ref().map(|signature| &signature.commit),
    })
}

fn warnings(result: &ClusterResult) -> impl Iterator<Item = Value> {
    result.dangling.iter().map(|Dangling { workload, lost }| {
        json!({"object": workload.to_string(), "cluster": result.cluster.name, "lost": lost.to_string()})
    })
}

fn stand_ins(result: &ClusterResult) -> impl Iterator<Item = Value> {
    result.stand_ins.union(&result.other_stand_ins).map(|stand_in @ StandIn { kind, subject }| {
        let bears = result.stand_ins.contains(stand_in);
        json!({"what": words::stand_in(*kind), "object": subject, "cluster": result.cluster.name, "bears": bears})
    })
}
