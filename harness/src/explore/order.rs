//! Decides what is tried first, since a budget rarely covers everything.

use std::collections::btree_map::IntoValues;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::fault::Fault;
use super::plan::{Single, Urgency};

/// One of every family before a second of any, and within a family, one in each circumstance first. Within such a
/// round the verbs take turns, since applies would crowd out deletes. The seed decides the rest.
pub fn singles<T>(mut singles: Vec<(T, Single)>, seed: u64) -> Vec<(T, Fault)> {
    fastrand::Rng::with_seed(seed).shuffle(&mut singles);
    let varied = rounds(singles, |(_, single)| ((single.family.clone(), single.circumstances.clone()), 0));
    let by_family = rounds(varied.flatten(), |(_, single)| (single.family.clone(), first_round(single.urgency)));
    let ordered = by_family.flat_map(|round| rounds(round, |(_, single)| (single.fault.request(), 0))).flatten();
    ordered.map(|(owner, single)| (owner, single.fault)).collect()
}

fn first_round(urgency: Urgency) -> usize {
    match urgency {
        Urgency::FailedWrite => 0,
        Urgency::StaleRecord => 1,
        Urgency::Applier => 2,
        Urgency::Source => 6,
    }
}

/// Each round takes one item of every class. `class` also says in which round a class joins.
fn rounds<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    class: impl Fn(&T) -> (K, usize),
) -> IntoValues<usize, Vec<T>> {
    let (mut latest, mut rounds) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for item in items {
        let (class, first) = class(&item);
        rounds.entry(*latest.entry(class).and_modify(|round| *round += 1).or_insert(first)).or_default().push(item);
    }
    rounds.into_values()
}

/// Every two items once, without a list of them. Each item is in two pairs before any is in a third.
pub fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    let count = items.len();
    (1..=count / 2).flat_map(move |distance| {
        // Halfway round, the second half would repeat the first.
        let firsts = if distance * 2 == count { distance } else { count };
        (0..firsts).map(move |first| (&items[first], &items[(first + distance) % count]))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::explore::plan::derive;
    use crate::explore::plan::tests::survey;
    use crate::model::history::Verb;

    fn ordered(seed: u64) -> Vec<String> {
        let requests = [(0, Verb::Get, "a"), (0, Verb::Apply, "a"), (0, Verb::Apply, "b"), (1, Verb::Delete, "b")];
        let all = derive(&survey(&requests)).singles.into_iter().map(|single| ((), single)).collect();
        singles(all, seed).into_iter().map(|((), fault)| fault.to_string()).collect()
    }

    #[test]
    fn failed_writes_come_first_and_the_seed_orders_the_rest() {
        let (first, second) = (ordered(1), ordered(2));
        assert!(first[..6].iter().all(|it| !it.contains("GET") && (it.ends_with("500") || it.ends_with("lost"))));
        assert_eq!(first[..4].iter().filter(|it| it.contains("DELETE")).count(), 2);
        assert_eq!(first, ordered(1));
        assert_ne!(first, second);
        assert_eq!(BTreeSet::from_iter(first), BTreeSet::from_iter(second));
    }

    #[test]
    fn a_large_class_does_not_crowd_out_a_small_one() {
        let items = vec!["a1", "a2", "a3", "late1", "b1"];
        let class = |item: &&str| (item.chars().next(), usize::from(item.starts_with("late")));
        assert_eq!(Vec::from_iter(rounds(items, class).flatten()), ["a1", "b1", "a2", "late1", "a3"]);
    }

    #[test]
    fn each_pair_comes_once() {
        for count in 0..9_usize {
            let items: Vec<_> = (0..count).collect();
            let all: Vec<_> = pairs(&items).map(|(a, b)| BTreeSet::from([a, b])).collect();
            assert!(all.iter().all(|pair| pair.len() == 2));
            assert_eq!(all.len(), count * count.saturating_sub(1) / 2);
            assert_eq!(BTreeSet::from_iter(&all).len(), all.len());
        }
    }
}
