//! Compares the history with the cluster before it is judged, since a verdict is only as good as the recording.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;

use super::journal::State;
use super::listing::Listing;
use super::recorder::Recorder;
use crate::flux;
use crate::lab::api::METADATA_ONLY;
use crate::lab::settler::Settler;
use crate::model::history::Verb;
use crate::model::text::some_of;

/// Lists every kind that Flux has touched, whether or not the recorder believes that it follows it.
pub async fn audit(recorder: &Recorder, settler: &Settler) -> Result<()> {
    recorder.activity.wait_for("the API server to list what Flux has touched");
    let (kinds, deleted) = {
        let state = recorder.journal.read();
        let requests = state.history.requests().map(|(_, request)| request);
        let touches =
            requests.filter(|it| flux::applier(it.actor).is_some() && !matches!(it.verb, Verb::List | Verb::Watch));
        let kinds: BTreeSet<_> = touches.map(|it| (it.object.kind.clone(), it.object.group.clone())).collect();
        (kinds, state.deleted.clone())
    };
    let list = async |(kind, group): &(String, String)| {
        let resource = recorder.api.discovery().of_kind(kind, group).await?;
        let resource = resource.with_context(|| format!("the cluster has no kind {kind}"))?;
        Listing::in_any_version(&recorder.api, &resource, METADATA_ONLY).await
    };
    let mut listings: Vec<_> = try_join_all(kinds.iter().map(list)).await?.into_iter().flatten().collect();
    listings.iter_mut().for_each(|listing| listing.items.retain(|(id, _)| recorder.records(id)));

    let differences = || differences(&listings, &deleted, &recorder.journal.read());
    if !differences().is_empty() {
        // A reconcile may have come due while the lists were made.
        settler.settle().await?;
    }
    let differences = differences();
    ensure!(
        differences.is_empty(),
        "the history differs from the cluster, so it cannot be judged: {}",
        some_of(&differences)
    );
    Ok(())
}

/// `deleted` has the UIDs that the history had as deleted before the lists were made.
fn differences(listings: &[Listing], deleted: &HashSet<String>, state: &State) -> Vec<String> {
    let live = listings.iter().flat_map(|listing| &listing.items).filter(|(_, item)| deleted.contains(item.uid()));
    let unrecorded = listings.iter().flat_map(|listing| listing.unrecorded(state));
    let live = live.map(|(id, _)| format!("{id} is live and recorded as deleted"));
    live.chain(unrecorded.map(|id| format!("the last change of {id} is not recorded"))).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::lab::Resource;
    use crate::lab::recording::journal::Journal;
    use crate::model::history::Change;

    fn map(version: u64) -> Value {
        json!({"kind": "ConfigMap", "metadata": {"name": "a", "uid": "a", "resourceVersion": version.to_string()}})
    }

    #[rstest]
    #[case::the_same(Some(1), false, None)]
    #[case::both_gone(None, true, None)]
    #[case::a_missed_change(Some(2), false, Some("the last change of ConfigMap/a is not recorded"))]
    #[case::a_missed_deletion(None, false, Some("the last change of ConfigMap/a is not recorded"))]
    #[case::a_false_deletion(Some(1), true, Some("ConfigMap/a is live and recorded as deleted"))]
    fn compares(#[case] listed: Option<u64>, #[case] recorded_as_deleted: bool, #[case] expected: Option<&str>) {
        let journal = Journal::default();
        journal.observe(map(1), Change::Created);
        if recorded_as_deleted {
            journal.observe_deletion(map(1));
        }
        let resource = Resource { kind: "ConfigMap".into(), ..Resource::default() };
        let items = listed.map(map).map(|item| (resource.id_of(&item), item.into())).into_iter().collect();
        let state = journal.read();
        let found = differences(&[Listing { resource, version: Some(9), items }], &state.deleted, &state);
        assert_eq!(found, Vec::from_iter(expected));
    }
}
