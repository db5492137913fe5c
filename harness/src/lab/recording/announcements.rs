//! Records what Flux has said in Kubernetes events. It sends them in its own time, so they are read once, at the end.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::recorder::Recorder;
use crate::flux;
use crate::model::history::{Announcement, Event};
use crate::model::object::{Object, ObjectId};

pub async fn record(recorder: &Recorder) -> Result<()> {
    let events = recorder.api.all_events().await?;
    let each = {
        let state = recorder.journal.read();
        let versions = state.history.changes().map(|(.., object)| (object.uid(), object.id()));
        let ids: HashMap<_, _> = versions.filter(|(_, id)| flux::is_reconciled(id)).collect();
        events
            .iter()
            .filter_map(|event| Some(announcement(event, ids.get(event.text("/involvedObject/uid"))?)))
            .sorted()
    };
    let counted = each.dedup_with_count().map(|(times, announcement)| Announcement { times, ..announcement });
    recorder.journal.record(Event::Announcements(counted.collect()));
    Ok(())
}

fn announcement(event: &Object, about: &ObjectId) -> Announcement {
    let keys = event["metadata"]["annotations"].as_object().into_iter().flat_map(|annotations| annotations.keys());
    Announcement {
        object: about.clone(),
        severity: event.text("/type").into(),
        reason: event.text("/reason").into(),
        action: event.text("/action").into(),
        metadata: keys.cloned().sorted().collect(),
        times: 1,
    }
}
