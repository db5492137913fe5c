//! Runs both sides of each pair, and runs them again where they differ.

use std::num::NonZeroU32;

use anyhow::Result;
use itertools::Itertools;

use super::Pair;
use crate::compare::Rounds;
use crate::run::PlannedRun;

pub struct Repeats {
    /// How often each side runs from the start.
    pub first: NonZeroU32,
    /// How many more times both run if they differ.
    pub on_difference: NonZeroU32,
}

/// The two lists have the same scenarios in the same order. `before_reruns` is called if there are any.
pub async fn run_pairs(
    rounds: &mut Rounds,
    [baseline, candidate]: [Vec<PlannedRun>; 2],
    repeats: Repeats,
    before_reruns: impl FnOnce(),
) -> Result<Vec<Pair>> {
    let sides =
        baseline.into_iter().zip(candidate).unique_by(|(baseline, candidate)| (baseline.key(), candidate.key()));
    let sides = sides.collect_vec();
    let mut pairs = sides.iter().map(|_| Pair { baseline: Vec::new(), candidate: Vec::new() }).collect_vec();
    round(rounds, sides.iter().zip(&mut pairs).collect(), repeats.first).await?;
    let differing = sides.iter().zip(&mut pairs).filter(|(_, pair)| pair.needs_rerun()).collect_vec();
    if !differing.is_empty() {
        before_reruns();
        round(rounds, differing, repeats.on_difference).await?;
    }
    Ok(pairs)
}

async fn round(
    rounds: &mut Rounds,
    pairs: Vec<(&(PlannedRun, PlannedRun), &mut Pair)>,
    times: NonZeroU32,
) -> Result<()> {
    let times = times.get() as usize;
    let plans = pairs.iter().flat_map(|((baseline, candidate), _)| [baseline, candidate]);
    let mut runs = rounds.run(plans.flat_map(|plan| vec![plan.clone(); times]).collect()).await?.into_iter();
    for (_, pair) in pairs {
        pair.baseline.extend(runs.by_ref().take(times));
        pair.candidate.extend(runs.by_ref().take(times));
    }
    Ok(())
}
