//! Takes faults, steps and objects out of a case for as long as it still shows its symptom.

mod cut;

use std::time::Instant;

use futures::future::join_all;

use self::cut::Cut;
use super::case::Case;
use super::draft::Draft;
use crate::run::{Player, Reuse};

/// Many objects are cut in this many groups at first.
const GROUPS: usize = 6;

pub struct Shrunk {
    pub draft: Draft,
    /// No single fault, step or object can go.
    pub is_minimal: bool,
}

/// Begins no round after `deadline` but the first, which gains the most.
pub async fn shrink(case: &Case, player: &Player, deadline: Instant) -> Shrunk {
    let shows = async |draft: Draft| case.with(draft).reproduce(player, Reuse::Controllers).await.is_some();
    let needs_faults = async |draft: Draft| case.with(draft).needs_its_faults(player).await;
    search(case.draft.clone(), shows, needs_faults, || Instant::now() < deadline).await
}

async fn search(
    mut draft: Draft,
    shows: impl AsyncFn(Draft) -> bool,
    needs_faults: impl AsyncFn(Draft) -> bool,
    has_time: impl Fn() -> bool,
) -> Shrunk {
    let mut group = usize::MAX;
    loop {
        group = group.min(cut::objects(&draft).len().div_ceil(GROUPS)).max(1);
        // Side by side, each cut on its own. Most of those that work alone also work together.
        let cuts = cut::all(&draft, group);
        let works = join_all(cuts.iter().map(|cut| shows(cut::apply(&draft, &[cut])))).await;
        let promising: Vec<_> = cuts.iter().zip(works).filter_map(|(cut, works)| works.then_some(cut)).collect();

        let holds = async |cuts: &[&Cut]| {
            let smaller = cut::apply(&draft, cuts);
            (cuts.len() == 1 || shows(smaller.clone()).await) && needs_faults(smaller).await
        };
        let mut made = promising.clone();
        if !made.is_empty() && !holds(&made).await {
            made.clear();
            for cut in promising {
                made.push(cut);
                if !holds(&made).await {
                    made.pop();
                }
            }
        }

        match (made.is_empty(), group) {
            (true, 1) => return Shrunk { draft, is_minimal: true },
            (true, _) => group = group.div_ceil(2),
            (false, _) => draft = cut::apply(&draft, &made),
        }
        if !has_time() {
            return Shrunk { draft, is_minimal: false };
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::cut::tests::manifest;
    use super::*;

    fn many(count: usize) -> Draft {
        let text = (0..count).map(|n| manifest(&format!("m{n}"))).collect::<Vec<_>>().join("---\n");
        Draft::example(json!([{"commit": {"all.yaml": text}}, {"reconcile": "a"}, {"reconcile": "b"}]))
    }

    fn has(draft: &Draft, text: &str) -> bool {
        draft.steps().to_string().contains(text)
    }

    #[tokio::test]
    async fn it_finds_the_one_object_among_many_in_few_runs() {
        let runs = std::cell::Cell::new(0);
        let shows = async |draft: Draft| {
            runs.set(runs.get() + 1);
            has(&draft, "name: m70,") && has(&draft, "\"b\"")
        };
        let shrunk = search(many(200), shows, async |_| true, || true).await;
        assert_eq!(shrunk.draft.steps(), json!([{"commit": {"all.yaml": manifest("m70")}}, {"reconcile": "b"}]));
        assert!(shrunk.is_minimal && runs.get() < 50, "{} runs", runs.get());
    }

    #[tokio::test]
    async fn of_two_steps_that_can_each_go_one_stays() {
        let shrunk = search(many(1), async |draft| has(&draft, "reconcile"), async |_| true, || true).await;
        assert_eq!(shrunk.draft.steps(), json!([{"reconcile": "b"}]));
    }

    #[tokio::test]
    async fn a_cut_that_does_the_harm_by_itself_is_not_made() {
        let shrunk = search(many(1), async |_| true, async |draft| has(&draft, "\"a\""), || true).await;
        assert_eq!(shrunk.draft.steps(), json!([{"reconcile": "a"}]));
    }

    #[tokio::test]
    async fn out_of_time_it_makes_one_round_and_says_so() {
        let shrunk = search(many(60), async |draft| has(&draft, "name: m7,"), async |_| true, || false).await;
        assert_eq!((cut::objects(&shrunk.draft).len(), shrunk.is_minimal), (10, false));
    }
}
