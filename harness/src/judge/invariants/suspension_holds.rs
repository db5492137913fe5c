//! `suspension-holds`: once Flux has seen that an owner is suspended, it must change nothing for it.

use itertools::Itertools;

use crate::flux::FluxObject;
use crate::judge::writes::{self, Write};
use crate::model::history::{Cause, Failure, Harm, History};
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    let mut writes = writes::all(history);
    writes.retain(|write| write.specs.iter().all(|(_, spec)| spec.is_suspended()));
    let writes = writes.iter().unique_by(|write| (&write.request.object, &write.owner)).collect_vec();
    let harms = writes.iter().map(|Write { request, owner, .. }| {
        let harm = Harm::new(request.object.clone(), Some(owner.clone()), Cause::Suspended);
        (harm, format!("{} while {owner} was suspended", request.verb))
    });
    let summary = |changed| format!("Flux changed {} despite a suspension", count(changed, "object"));
    Failure::of(harms, summary, || writes.iter().flat_map(|write| [write.specs[0].0, write.index]).collect())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    fn suspend(story: &mut Story, suspend: bool) -> &mut Story {
        story.kustomization("apps", json!({"suspend": suspend}))
    }

    fn delete_owner(story: &mut Story) -> &mut Story {
        story.terminate(Actor::Admin, &kustomization_id("apps"))
    }

    #[rstest]
    #[case::applies(|it: &mut Story| _ = suspend(it, true).sync("apps", "2", &[map("a")]), true)]
    #[case::prunes(|it: &mut Story| _ = suspend(it, true).attempt("apps", "2", Some(&[])).delete(Actor::Kustomize, &map("a")), true)]
    #[case::finalizes(|it: &mut Story| _ = delete_owner(suspend(it, true)).delete(Actor::Kustomize, &map("a")), true)]
    #[case::without_a_word(|it: &mut Story| _ = suspend(it, true).finish("apps", &[]).apply("apps", &map("a"), json!({})), true)]
    #[case::had_begun(|it: &mut Story| _ = suspend(it.attempt("apps", "2", Some(&[])), true).apply("apps", &map("a"), json!({})), false)]
    #[case::resumed(|it: &mut Story| _ = suspend(suspend(it, true), false).sync("apps", "2", &[map("a")]), false)]
    #[case::suspended_while_finalizing(|it: &mut Story| _ = suspend(delete_owner(it), true).delete(Actor::Kustomize, &map("a")), false)]
    #[case::by_a_person(|it: &mut Story| _ = suspend(it, true).delete(Actor::Admin, &map("a")), false)]
    fn fails_only_once_flux_has_seen_the_suspension(#[case] tell: fn(&mut Story), #[case] fails: bool) {
        let mut story = Story::synced(&[map("a")]);
        tell(&mut story);
        let harmed = judge(&story.history).map(|failure| failure.objects);
        assert_eq!(harmed, fails.then(|| vec![Harm::new(map("a"), Some(kustomization_id("apps")), Cause::Suspended)]));
    }
}
