//! Decides whether a candidate may ship, from the runs of it and of a baseline.

mod behaviour;
mod pair;
#[cfg(test)]
mod tests;
mod trial;

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

pub use self::pair::{Difference, DifferenceKind, Pair};
pub use self::trial::Trial;
use crate::model::verdict::Exit;
use crate::results::{Results, Waiver};

/// The page that says what no scenario can notice.
const NOT_COVERED: &str = "docs/coverage.md";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// How many pairs had a verdict on both sides.
    pub compared: usize,
    /// How many were not run, since the candidate was blocked already.
    pub left_out: usize,
    /// The gravest last.
    pub differences: Vec<Difference>,
    pub unused_waivers: Vec<Waiver>,
    pub not_covered: &'static str,
    #[serde(skip)]
    pub pairs: Vec<Pair>,
}

impl Decision {
    /// `None` unless some of these are a gate's results.
    pub fn of(results: &Results) -> Option<Self> {
        let parts = results.parts.iter().filter(|part| part.waivers.is_some()).collect_vec();
        let waivers = parts.iter().filter_map(|part| part.waivers.clone()).flatten();
        // Each shard has a copy of them.
        let waivers = waivers.unique_by(|waiver| json!(waiver).to_string()).collect();
        let left_out = parts.iter().map(|part| part.left_out).sum();
        (!parts.is_empty()).then(|| Self::of_pairs(Pair::all(&results.runs), waivers, left_out))
    }

    fn of_pairs(pairs: Vec<Pair>, mut waivers: Vec<Waiver>, left_out: usize) -> Self {
        let mut differences: Vec<_> = pairs.iter().flat_map(|pair| pair.differences(&waivers)).collect();
        differences.sort_by_key(|difference| difference.kind);
        waivers.retain(|waiver| {
            let mut with_it_alone = pairs.iter().flat_map(|pair| pair.differences(std::slice::from_ref(waiver)));
            !with_it_alone.any(|difference| difference.kind == DifferenceKind::Waived)
        });
        let compared = pairs.iter().filter(|pair| pair.is_compared()).count();
        Self { compared, left_out, differences, unused_waivers: waivers, not_covered: NOT_COVERED, pairs }
    }

    pub fn exit(&self) -> Exit {
        match self.differences.last().map_or(Exit::Success, |gravest| gravest.kind.exit()) {
            Exit::Success if self.compared == 0 || self.left_out > 0 => Exit::NoVerdict,
            exit => exit,
        }
    }

    /// Each pair with its differences, the gravest last.
    pub fn by_pair(&self) -> impl Iterator<Item = (&Pair, Vec<&Difference>)> {
        self.pairs.iter().map(|pair| (pair, self.differences.iter().filter(|it| it.pair == pair.id).collect()))
    }

    pub fn pairs_with(&self, kind: DifferenceKind) -> impl Iterator<Item = &Pair> {
        self.by_pair().filter(move |(_, all)| all.iter().any(|it| it.kind == kind)).map(|(pair, _)| pair)
    }
}
