//! Decides whether a candidate may ship, from the runs of it and of a baseline.

mod behaviour;
mod fixes;
mod pair;
#[cfg(test)]
mod tests;
mod trial;
pub mod upgrades;

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use self::fixes::Fixes;
pub use self::pair::{Difference, DifferenceKind, Pair};
pub use self::trial::Trial;
use crate::model::verdict::Exit;
use crate::results::{Lines, Results, Waiver};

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
    /// The changed lines that no run reached, if the gate was asked for those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreached: Option<Lines>,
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
        let unreached = parts.iter().filter_map(|part| part.unreached.clone()).reduce(in_both);
        (!parts.is_empty()).then(|| Self { unreached, ..Self::of_pairs(Pair::all(&results.runs), waivers, left_out) })
    }

    fn of_pairs(pairs: Vec<Pair>, mut waivers: Vec<Waiver>, left_out: usize) -> Self {
        let fixes = Fixes::among(pairs.iter());
        // A cause is told for the pair that has confirmed it most often.
        let most_runs_first = pairs.iter().sorted_by_key(|pair| Reverse(pair.candidate.len()));
        let mut differences = once_for_each_cause(most_runs_first.flat_map(|pair| pair.differences(&waivers, &fixes)));
        differences.sort_by_key(|difference| difference.kind);
        waivers.retain(|waiver| {
            let mut with_it_alone =
                pairs.iter().flat_map(|pair| pair.differences(std::slice::from_ref(waiver), &fixes));
            !with_it_alone.any(|difference| difference.kind == DifferenceKind::Waived)
        });
        let compared = pairs.iter().filter(|pair| pair.is_compared()).count();
        Self {
            compared,
            left_out,
            differences,
            unused_waivers: waivers,
            not_covered: NOT_COVERED,
            unreached: None,
            pairs,
        }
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

fn once_for_each_cause(all: impl Iterator<Item = Difference>) -> Vec<Difference> {
    let mut told = Vec::<Difference>::new();
    for difference in all {
        let is_the_same = |earlier: &&mut Difference| {
            earlier.cause.is_some() && (&earlier.cause, earlier.kind) == (&difference.cause, difference.kind)
        };
        match told.iter_mut().find(is_the_same) {
            None => told.push(difference),
            Some(earlier) if earlier.pair == difference.pair => earlier.objects.extend(difference.objects),
            Some(earlier) => {
                if earlier.scenario != difference.scenario && !earlier.also_in.contains(&difference.scenario) {
                    earlier.also_in.push(difference.scenario);
                }
            }
        }
    }
    told
}

/// A line is unreached only if it is so in every shard.
fn in_both(mut first: Lines, second: Lines) -> Lines {
    first.retain(|file, lines| {
        lines.retain(|line| second.get(file).is_some_and(|others| others.contains(line)));
        !lines.is_empty()
    });
    first
}
