//! Finds the values that charts make up at random, by releasing the head a second time.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::sealed::SealedLab;
use crate::flux::{self, Owner};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::rehearse::plan::standing;
use crate::rehearse::sides::Sides;
use crate::rehearse::{marks, worlds};

/// The objects that differ between the two sides in nothing else. The lab has to have settled on the head.
pub async fn changed_by_chance(lab: &SealedLab, written: Sides<&World>, live: &World) -> Result<BTreeSet<ObjectId>> {
    let changes_of = |release: Owner| {
        let objects = release.tracked(live).into_iter().filter(|id| !flux::is_reconciled(id));
        let kept = objects.filter(|id| !worlds::is_lost(id, written));
        let changes = kept.filter_map(|id| Some((differences(written.base.get(&id)?, written.head.get(&id)?), id)));
        (release.id(), changes.filter(|(fields, _)| !fields.is_empty()).collect_vec())
    };
    let is_released = |owner: &Owner| marks::is_served(owner) && owner.holds("Ready") && standing::is_at_work(owner);
    let releases = flux::owners(live).filter(|owner| owner.is(Kind::HELM_RELEASE) && is_released(owner));
    let (releases, changes): (Vec<_>, Vec<_>) =
        releases.map(changes_of).filter(|(_, changes)| !changes.is_empty()).unzip();
    if releases.is_empty() {
        return Ok(BTreeSet::new());
    }

    lab.force(releases).await?;
    let again = lab.as_written(&lab.settle().await?);
    let changes_again = |(fields, id): &(BTreeSet<String>, ObjectId)| {
        written.head.get(id).zip(again.get(id)).is_some_and(|(once, twice)| fields.is_subset(&differences(once, twice)))
    };
    Ok(changes.into_iter().flatten().filter(changes_again).map(|(_, id)| id).collect())
}

/// As JSON pointers.
fn differences(one: &Object, other: &Object) -> BTreeSet<String> {
    let [one, other] = [one, other].map(|object| {
        let mut declared = Value::clone(object);
        declared["status"].take();
        declared["metadata"] = json!([object["metadata"]["labels"], object["metadata"]["annotations"]]);
        declared
    });
    json_patch::diff(&one, &other).iter().map(|operation| operation.path().to_string()).collect()
}
