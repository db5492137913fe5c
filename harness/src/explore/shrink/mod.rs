//! Takes faults, steps, objects and fields out of a case for as long as it still shows its symptom.

mod cut;
mod workloads;

use std::time::Instant;

use futures::future::join_all;

pub use self::workloads::{Reduction, Shrinker};
use super::case::Case;
use super::draft::Draft;
use crate::run::{Player, Reuse};

/// Many objects are cut in this many groups at first.
const GROUPS: usize = 6;

/// What can be made smaller.
trait Reducible: Clone {
    type Cut;

    /// The number of its parts that can be cut in groups.
    fn size(&self) -> usize;

    /// Those parts go `group` at a time.
    fn cuts(&self, group: usize) -> Vec<Self::Cut>;

    fn after(&self, cuts: &[&Self::Cut]) -> Self;
}

impl Reducible for Draft {
    type Cut = cut::Cut;

    fn size(&self) -> usize {
        cut::objects(self).len()
    }

    fn cuts(&self, group: usize) -> Vec<Self::Cut> {
        cut::all(self, group)
    }

    fn after(&self, cuts: &[&Self::Cut]) -> Self {
        cut::apply(self, cuts)
    }
}

pub struct Shrunk<T> {
    pub smallest: T,
    /// No single part can go.
    pub is_minimal: bool,
}

/// Begins no round after `deadline` but the first, which gains the most.
pub async fn shrink(case: &Case, player: &Player, deadline: Instant) -> Shrunk<Draft> {
    let shows = async |draft: Draft| case.with(draft).reproduce(player, Reuse::Controllers).await.is_some();
    let needs_faults = async |draft: Draft| case.with(draft).needs_its_faults(player).await;
    search(case.draft.clone(), shows, needs_faults, || Instant::now() < deadline).await
}

/// A cut is made if what is left `shows` the symptom and `is_sound`, which costs more to find out.
async fn search<T: Reducible>(
    mut smallest: T,
    shows: impl AsyncFn(T) -> bool,
    is_sound: impl AsyncFn(T) -> bool,
    has_time: impl Fn() -> bool,
) -> Shrunk<T> {
    let mut group = usize::MAX;
    loop {
        group = group.min(smallest.size().div_ceil(GROUPS)).max(1);
        // Side by side, each cut on its own. Most of those that work alone also work together.
        let cuts = smallest.cuts(group);
        let works = join_all(cuts.iter().map(|cut| shows(smallest.after(&[cut])))).await;
        let promising: Vec<_> = cuts.iter().zip(works).filter_map(|(cut, works)| works.then_some(cut)).collect();

        let holds = async |cuts: &[&T::Cut]| {
            let smaller = smallest.after(cuts);
            (cuts.len() == 1 || shows(smaller.clone()).await) && is_sound(smaller).await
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
            (true, 1) => return Shrunk { smallest, is_minimal: true },
            (true, _) => group = group.div_ceil(2),
            (false, _) => smallest = smallest.after(&made),
        }
        if !has_time() {
            return Shrunk { smallest, is_minimal: false };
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
        assert_eq!(shrunk.smallest.steps(), json!([{"commit": {"all.yaml": manifest("m70")}}, {"reconcile": "b"}]));
        assert!(shrunk.is_minimal && runs.get() < 50, "{} runs", runs.get());
    }

    #[tokio::test]
    async fn of_two_steps_that_can_each_go_one_stays() {
        let shrunk = search(many(1), async |draft| has(&draft, "reconcile"), async |_| true, || true).await;
        assert_eq!(shrunk.smallest.steps(), json!([{"reconcile": "b"}]));
    }

    #[tokio::test]
    async fn a_cut_that_does_the_harm_by_itself_is_not_made() {
        let shrunk = search(many(1), async |_| true, async |draft| has(&draft, "\"a\""), || true).await;
        assert_eq!(shrunk.smallest.steps(), json!([{"reconcile": "a"}]));
    }

    #[tokio::test]
    async fn out_of_time_it_makes_one_round_and_says_so() {
        let shrunk = search(many(60), async |draft| has(&draft, "name: m7,"), async |_| true, || false).await;
        assert_eq!((cut::objects(&shrunk.smallest).len(), shrunk.is_minimal), (10, false));
    }
}
