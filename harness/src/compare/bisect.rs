//! Searches a line of releases for the place where the failed checks change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail, ensure};
use semver::Version;

use crate::model::verdict::Outcome;
use crate::results::RunResult;

/// Each is a scenario and one of its checks.
pub type Failures = BTreeSet<(String, String)>;

/// Two tested versions that differ, with none between them that can be tested.
#[derive(Debug)]
pub struct Boundary {
    /// The older one.
    pub before: (Version, Failures),
    pub after: (Version, Failures),
    /// The versions between them, and why each has no verdict.
    pub untested: BTreeMap<Version, String>,
    /// The far end differs from both, so there is another change.
    pub is_one_of_several: bool,
}

/// The versions from one to the other. A listing may have holes, so the releases that the numbering implies are added.
pub fn line(published: &[Version], from: &Version, to: &Version) -> Vec<Version> {
    let (low, high) = (from.min(to), from.max(to));
    // Only listed versions imply others, or a typing error could imply millions.
    let implied = published.iter().flat_map(|&Version { major, minor, patch, .. }| {
        let minors = (0..minor).map(move |minor| Version::new(major, minor, 0));
        minors.chain((0..=patch).map(move |patch| Version::new(major, minor, patch)))
    });
    let all: BTreeSet<_> = implied.filter(|it| (low..=high).contains(&it)).chain([low.clone(), high.clone()]).collect();
    if from <= to { all.into_iter().collect() } else { all.into_iter().rev().collect() }
}

/// Finds the change nearest to the start of `line`. Versions that are `at_hand` are tried first, since a build takes
/// far longer than a run.
pub async fn search(
    line: &[Version],
    at_hand: impl Fn(&Version) -> bool,
    mut run: impl AsyncFnMut(&Version) -> Result<Vec<RunResult>>,
) -> Result<Boundary> {
    let [from, .., to] = line else { bail!("--from and --to are the same version") };
    let ends = [run(from).await?, run(to).await?];
    let skipped: BTreeSet<_> =
        ends.iter().flatten().filter(|run| run.outcome == Outcome::Skip).map(|run| &run.scenario).collect();
    ensure!(ends[0].iter().any(|run| !skipped.contains(&run.scenario)), "no scenario runs at both v{from} and v{to}");
    let read = |runs: &[RunResult]| failures(runs.iter().filter(|run| !skipped.contains(&run.scenario)));
    let require = |version, runs: &[RunResult]| read(runs).map_err(|why| anyhow!("v{version} has no verdict: {why}"));
    let (start, end) = (require(from, &ends[0])?, require(to, &ends[1])?);
    ensure!(start != end, "the same checks fail at v{from} and v{to}, so there is no change to find");

    let (mut same, mut changed, mut change) = (0, line.len() - 1, end.clone());
    let mut untested = BTreeMap::new();
    loop {
        let open = (same + 1..changed).filter(|at| !untested.contains_key(&line[*at]));
        let Some(next) = open.min_by_key(|at| (!at_hand(&line[*at]), at.abs_diff(same.midpoint(changed)))) else {
            break;
        };
        match read(&run(&line[next]).await?) {
            Ok(failures) if failures == start => same = next,
            Ok(failures) => (changed, change) = (next, failures),
            Err(why) => drop(untested.insert(line[next].clone(), why)),
        }
    }

    let is_one_of_several = change != end;
    let mut sides = [(&line[same], start), (&line[changed], change)];
    for (version, failures) in &sides {
        let again = require(version, &run(version).await?)?;
        ensure!(again == *failures, "the verdict at v{version} is flaky: it changed when it was run again");
    }
    sides.sort();
    let [before, after] = sides.map(|(version, failures)| (version.clone(), failures));
    untested.retain(|version, _| (&before.0..&after.0).contains(&version));
    Ok(Boundary { before, after, untested, is_one_of_several })
}

/// Or why there is no telling.
fn failures<'a>(runs: impl Iterator<Item = &'a RunResult>) -> Result<Failures, String> {
    let mut failures = Failures::new();
    for run in runs {
        if !run.has_verdict() {
            let why = run.short_message();
            return Err(if run.unavailable { why.into() } else { format!("{}: {why}", run.scenario) });
        }
        failures.extend(run.failed.iter().map(|check| (run.scenario.clone(), check.clone())));
    }
    Ok(failures)
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use rstest::rstest;

    use super::*;

    /// A letter for each version from v1.0.0 on: the check that fails, `.` for none, `!` for an error, `?` for a check
    /// that fails the first time only.
    fn bisect(verdicts: &str, backwards: bool) -> Result<(u64, u64, Vec<u64>, bool)> {
        let mut line: Vec<_> = (0..verdicts.len() as u64).map(|patch| Version::new(1, 0, patch)).collect();
        if backwards {
            line.reverse();
        }
        let mut seen = BTreeSet::new();
        let run = async |version: &Version| {
            let passed = RunResult::example("a", "v1.0.0", &[]);
            Ok(vec![match &verdicts[version.patch as usize..][..1] {
                "?" if !seen.insert(version.patch) => passed,
                "." => passed,
                "!" => passed.without_verdict(Outcome::Error, "refused".into()),
                check => RunResult::example("a", "v1.0.0", &[check]),
            }])
        };
        let found = block_on(search(&line, |_| false, run))?;
        let untested = found.untested.keys().map(|version| version.patch).collect();
        Ok((found.before.0.patch, found.after.0.patch, untested, found.is_one_of_several))
    }

    #[rstest]
    #[case("xx......", (1, 2, vec![], false))]
    #[case("......xx", (5, 6, vec![], false))]
    #[case("x!!.!!..", (0, 3, vec![1, 2], false))]
    #[case("x!!!!!!.", (0, 7, vec![1, 2, 3, 4, 5, 6], false))]
    fn finds_a_change_from_either_end(#[case] verdicts: &str, #[case] expected: (u64, u64, Vec<u64>, bool)) {
        assert_eq!(bisect(verdicts, false).unwrap(), expected);
        assert_eq!(bisect(verdicts, true).unwrap(), expected);
    }

    #[test]
    fn of_several_changes_it_finds_the_nearest_and_says_so() {
        assert_eq!(bisect("xxyyyy..", false).unwrap(), (1, 2, vec![], true));
        assert_eq!(bisect("xxyyyy..", true).unwrap(), (5, 6, vec![], true));
    }

    #[rstest]
    #[case("x..x", "no change to find")]
    #[case("!..x", "v1.0.0 has no verdict: a: refused")]
    #[case("..?x", "v1.0.2 is flaky")]
    #[case("x", "the same version")]
    fn gives_no_answer_that_it_cannot_back(#[case] verdicts: &str, #[case] why: &str) {
        let error = bisect(verdicts, false).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }

    #[test]
    fn a_line_has_the_releases_that_a_listing_leaves_out() {
        let published = ["1.7.3", "1.9.0", "1.9.2", "1.10.0"].map(|text| text.parse().unwrap());
        let line: Vec<_> = line(&published, &published[2], &published[0]).iter().map(Version::to_string).collect();
        assert_eq!(line, ["1.9.2", "1.9.1", "1.9.0", "1.8.0", "1.7.3"]);
    }
}
