//! `no-data-loss`: the canary bytes that a scenario planted must still be readable.

use std::collections::BTreeMap;

use super::{deletions, evidence};
use crate::history::{CanaryState, Event, Failure, History};
use crate::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    let mut lost = BTreeMap::new();
    for (index, event) in history.events() {
        match event {
            Event::Canary { holder, state: CanaryState::Lost } => drop(lost.entry(holder).or_insert(index)),
            // Restored from somewhere.
            Event::Canary { holder, state: CanaryState::Intact } => drop(lost.remove(holder)),
            _ => {}
        }
    }
    if lost.is_empty() {
        return None;
    }
    let deletions = deletions::by_flux(history);
    let mut events = evidence::about(history, lost.keys().copied());
    let mut details = Vec::new();
    for (holder, noticed) in &lost {
        let order = deletions.iter().find(|deletion| deletion.object.id() == **holder).map(|deletion| &deletion.order);
        let cause = order.map(|order| format!(" since Flux deleted {}", order.request.object)).unwrap_or_default();
        details.push(format!("{holder}   its canary is gone{cause}"));
        events.extend(order.map(|order| order.index).into_iter().chain([*noticed]));
    }
    let summary = format!("the data in {} cannot be read back", count(lost.len(), "object"));
    Some(Failure { at: None, summary, details, evidence: evidence::in_context(history, events) })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::history::Actor;
    use crate::history::CanaryState::{Intact, Lost, Planted};
    use crate::history::fixture::Story;
    use crate::object::Kind;

    #[rstest]
    #[case(&[Lost], true)]
    #[case(&[Intact, Lost], true)]
    #[case::a_retained_volume_outlives_its_claim(&[Intact], false)]
    #[case::restored(&[Lost, Intact], false)]
    fn only_the_bytes_count(#[case] readings: &[CanaryState], #[case] fails: bool) {
        let (namespace, claim) = (Kind::NAMESPACE.id("", "app"), Kind::CLAIM.id("app", "data"));
        let mut story = Story::synced(&[namespace.clone(), claim.clone()]);
        story.event(Event::Canary { holder: claim.clone(), state: Planted });
        story.terminate(Actor::Kustomize, &namespace).vanish(&claim);
        for state in readings {
            story.event(Event::Canary { holder: claim.clone(), state: *state });
        }
        let blamed = "PersistentVolumeClaim/app/data   its canary is gone since Flux deleted Namespace/app";
        assert_eq!(judge(&story.history).map(|failure| failure.details), fails.then(|| vec![blamed.into()]));
    }
}
