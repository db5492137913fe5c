//! Records what Flux has said in Kubernetes events. It sends them in its own time, so they are read once, at the end.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::recorder::Recorder;
use crate::flux;
use crate::model::history::{Announcement, Event};
use crate::model::object::Object;

pub async fn record(recorder: &Recorder) -> Result<()> {
    let events = recorder.api.all_events().await?;
    let announcements: BTreeSet<_> = {
        let state = recorder.journal.read();
        let versions = state.history.changes().map(|(.., object)| (object.uid(), object.id()));
        let ids: HashMap<_, _> = versions.filter(|(_, id)| flux::is_reconciled(id)).collect();
        let announcement = |event: &Object| {
            let object = ids.get(event.text("/involvedObject/uid"))?.clone();
            Some(Announcement { object, severity: event.text("/type").into(), reason: event.text("/reason").into() })
        };
        events.iter().filter_map(announcement).collect()
    };
    recorder.journal.record(Event::Announcements(announcements.into_iter().collect()));
    Ok(())
}
