//! `no-data-loss`: the canary bytes that a scenario planted must still be readable.

use std::collections::BTreeMap;

use crate::flux;
use crate::judge::deletions::{self, Deletion};
use crate::judge::evidence;
use crate::model::history::{CanaryState, Cause, Event, Failure, Harm, History};
use crate::model::text::count;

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
    let deletions = deletions::all(history);
    let last_owner =
        |holder| history.changes().rfind(|(.., it)| it.id() == holder).and_then(|(.., it)| flux::owner_of(it));
    let harms = lost.keys().map(|&holder| {
        let deletion = deletions.iter().find(|it| it.object.id() == *holder && it.order.by_flux.is_some());
        let since = deletion.map(|it| format!(" since Flux deleted {}", it.order.request.object)).unwrap_or_default();
        let harm = Harm::new(holder.clone(), last_owner(holder.clone()), Cause::DataLost);
        (Harm { deleted: deletion.and_then(Deletion::by_flux), ..harm }, format!("its canary is gone{since}"))
    });
    let summary = |harmed| format!("the data in {} cannot be read back", count(harmed, "object"));
    Failure::of(harms, summary, || {
        [evidence::about(history, lost.keys().copied()), lost.values().copied().collect()].concat()
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::story::Story;
    use crate::model::history::Actor;
    use crate::model::history::CanaryState::{Intact, Lost, Planted};
    use crate::model::object::Kind;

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

    #[test]
    fn the_finding_names_the_holder_s_own_owner_and_deletion() {
        let (claim, other) = (Kind::CLAIM.id("app", "data"), Kind::CLAIM.id("app", "other"));
        let mut story = Story::synced(&[claim.clone(), other.clone()]);
        story.delete(Actor::Admin, &other).delete(Actor::Kustomize, &claim).set(&other, serde_json::json!({}));
        let harm = judge(&story.event(Event::Canary { holder: claim, state: Lost }).history).unwrap().objects.remove(0);
        let apps = Some(flux::kustomize::kustomization_id("apps"));
        assert_eq!((&harm.owner, harm.deleted.map(|it| it.by)), (&apps, Some(apps.clone())));
    }
}
