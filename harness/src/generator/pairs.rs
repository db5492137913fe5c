//! Chooses the features of each workload so that all pairs of them meet about equally often.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;
use itertools::Itertools;
use serde::Serialize;
use strum::VariantArray;

use super::feature::{Feature, Features};

/// A workload stops growing at this many features.
const SIZE: usize = 20;
const ALL: usize = Feature::VARIANTS.len();

type Pair = [Feature; 2];

/// The pairs that one workload can have.
static POSSIBLE: LazyLock<Vec<Pair>> = LazyLock::new(|| {
    Feature::VARIANTS.iter().copied().array_combinations().filter(|pair| both(*pair, &|_, _| 0).is_some()).collect()
});

fn both([a, b]: Pair, cost: &impl Fn(&Features, Feature) -> i64) -> Option<Features> {
    let in_order = |first, second| Features::default().with(first, cost)?.with(second, cost);
    in_order(a, b).or_else(|| in_order(b, a))
}

/// An endless series, in which each set follows from the seed and those before it.
pub struct Chooser {
    rng: Rng,
    /// How often two features have met.
    met: Vec<[i64; ALL]>,
}

impl Chooser {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), met: vec![[0; ALL]; ALL] }
    }
}

impl Iterator for Chooser {
    type Item = Features;

    /// Begins with a pair that has met least often, and adds whichever feature makes the most of such pairs.
    fn next(&mut self) -> Option<Features> {
        let Self { rng, met } = self;
        let times = |a: Feature, b: Feature| met[a as usize][b as usize];
        let cost =
            |chosen: &Features, new| -chosen.iter().map(|it| (1 << 30) / (1 + times(it, new)).pow(3)).sum::<i64>();

        let rarest = POSSIBLE.iter().min_set_by_key(|[a, b]| times(*a, *b));
        let mut chosen = both(*rng.choice(rarest)?, &cost)?;
        let mut candidates = Feature::VARIANTS.to_vec();
        rng.shuffle(&mut candidates);
        while chosen.count() < SIZE {
            candidates.retain(|candidate| !chosen.has(*candidate));
            let best_first = candidates.iter().sorted_by_cached_key(|candidate| cost(&chosen, **candidate));
            chosen = best_first.into_iter().find_map(|candidate| chosen.with(*candidate, &cost))?;
        }
        chosen.iter().cartesian_product(chosen.iter()).for_each(|(a, b)| met[a as usize][b as usize] += 1);
        Some(chosen)
    }
}

/// Which pairs of features have met in a batch.
#[derive(Debug, Serialize)]
pub struct Pairs {
    pub covered: Vec<Pair>,
    pub missed: Vec<Pair>,
}

impl Pairs {
    pub fn of<'a>(batch: impl Iterator<Item = &'a Features>) -> Self {
        let met: BTreeSet<Pair> = batch.flat_map(|features| features.iter().array_combinations()).collect();
        let (covered, missed) = POSSIBLE.iter().partition(|pair| met.contains(*pair));
        Self { covered, missed }
    }
}

impl std::fmt::Display for Pairs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (covered, possible) = (self.covered.len(), POSSIBLE.len());
        write!(f, "{covered} of the {possible} pairs of {ALL} features ({}%)", covered * 100 / possible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_workloads_have_every_feature_and_a_few_hundred_every_pair() {
        let batch = Chooser::new(1).take(250).collect_vec();
        assert_eq!(batch[..20].iter().flat_map(Features::iter).collect::<BTreeSet<_>>().len(), ALL);
        assert_eq!(Pairs::of(batch.iter()).missed, Vec::<Pair>::new());
    }
}
