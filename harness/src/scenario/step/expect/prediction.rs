//! `deletedAsPredictedBy`: `flux diff` against what the controller then did.

use std::collections::BTreeSet;

use super::Complaint;
use crate::flux;
use crate::model::history::{Cause, Event, History};
use crate::model::object::World;

pub fn check(command: &str, history: &History, world: &World) -> Vec<Complaint> {
    let ran = history.events().find_map(|(index, event)| match event {
        Event::Command { id, output, .. } if id.as_deref() == Some(command) => Some((index, output.as_str())),
        _ => None,
    });
    let (since, output) = ran.unwrap_or_default();
    // Such as "► ConfigMap/app/a deleted".
    let mut predicted: BTreeSet<_> =
        output.lines().filter_map(|line| line.trim_end().strip_suffix(" deleted")?.rsplit(' ').next()).collect();
    let deletes = history.requests().filter(|(index, request)| *index > since && flux::has_deleted(request));
    let deleted: BTreeSet<_> = deletes.map(|(_, request)| request.object.clone()).collect();

    let surprises = deleted.into_iter().filter(|id| !predicted.remove(id.to_string().as_str())).collect();
    let kept = world.all().map(|live| live.id()).filter(|id| predicted.contains(id.to_string().as_str())).collect();
    let complaints = [
        Complaint::of_each(Cause::NotPredicted, surprises, world, |objects| {
            format!("Flux deleted {objects} that {command} did not announce")
        }),
        Complaint::of_each(Cause::NotGone, kept, world, |objects| {
            format!("Flux kept {objects} that {command} called deleted")
        }),
    ];
    complaints.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    #[test]
    fn finds_what_is_wrong_in_either_direction() {
        let mut story = Story::synced(&["earlier", "right", "kept", "surprise"].map(map));
        let output =
            "► ConfigMap/app/right deleted\n► ConfigMap/app/kept deleted\n► ConfigMap/app/surprise skipped\n".into();
        story.delete(Actor::Kustomize, &map("earlier"));
        story.event(Event::Command { id: Some("diff".into()), command: Vec::new(), exit: Some(1), output });
        story.delete(Actor::Kustomize, &map("right")).delete(Actor::Kustomize, &map("surprise"));

        let complaints = check("diff", &story.history, &story.history.replay(|_| {}));
        let about: Vec<_> = complaints.into_iter().map(|complaint| complaint.about).collect();
        assert_eq!(about, [[map("surprise")], [map("kept")]]);
    }
}
