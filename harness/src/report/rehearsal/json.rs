//! A rehearsal for other programs.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{doubts, words};
use crate::flux::readable;
use crate::model::rehearsal::{Changed, Rehearsal, StandIn, Unrehearsed};

pub fn render(rehearsal: &Rehearsal) -> Value {
    let Rehearsal { base, head, versions, kustomizations, orders, .. } = rehearsal;
    let stand_in = |StandIn { kind, subject }: &StandIn| json!({"what": words::stand_in(*kind), "object": subject});
    json!({
        "base": base,
        "head": head,
        "versions": versions,
        "kustomizations": kustomizations,
        "orders": orders,
        "objects": rehearsal.objects.iter().map(changed).collect_vec(),
        "unrehearsed": rehearsal.unrehearsed.iter().map(unrehearsed).collect_vec(),
        "standIns": rehearsal.stand_ins.iter().map(stand_in).collect_vec(),
        "fetched": rehearsal.fetched,
        "error": rehearsal.error.as_deref().map(readable),
        "notes": rehearsal.notes.iter().map(words::note).collect_vec(),
    })
}

fn changed(Changed { object, action, harm, causes, fix, race, allowed }: &Changed) -> Value {
    json!({
        "object": object.to_string(),
        "group": object.group,
        "action": action,
        "harm": harm,
        "chain": causes.iter().map(words::cause).collect_vec(),
        "causes": causes,
        "defence": fix.as_ref().map(words::fix),
        "race": race,
        "allowed": allowed,
    })
}

fn unrehearsed(unrehearsed: &Unrehearsed) -> Value {
    json!({
        "object": unrehearsed.object.to_string(),
        "group": unrehearsed.object.group,
        "why": doubts::why(unrehearsed),
        "cause": unrehearsed.doubt,
        "reached": unrehearsed.trigger.is_some(),
        "allowed": unrehearsed.allowed,
    })
}
