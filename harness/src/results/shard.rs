//! Splits a list of runs between machines.

use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// All shards of the same split, with this one.
    pub fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |index| Self { index, ..self })
    }

    /// For work whose list may differ a little between machines.
    pub fn owns(self, key: &str) -> bool {
        let digest = crate::model::text::sha256(key);
        usize::from_str_radix(&digest[..8], 16).is_ok_and(|number| number % self.count == self.index - 1)
    }

    /// What keeps the names of its files apart from those of its siblings.
    pub fn suffix(self) -> String {
        if self == Self::WHOLE { String::new() } else { format!("-{}-of-{}", self.index, self.count) }
    }

    /// Whether some shard has this `suffix`.
    pub fn is_suffix(text: &str) -> bool {
        text.is_empty() || text.strip_prefix('-').is_some_and(|it| it.replace("-of-", "/").parse::<Self>().is_ok())
    }

    /// Deals the runs out in turn, so that slow neighbours go to different shards.
    pub fn select<T>(self, runs: Vec<T>) -> Vec<T> {
        runs.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let valid = parsed.filter(|(index, count)| (1..=*count).contains(index));
        valid
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| "write I/N with I from 1 to N, such as 2/4".into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_shards_hold_every_run_once() {
        let part = |shard: &str| shard.parse::<Shard>().unwrap().select(vec![1, 2, 3, 4]);
        assert_eq!([part("1/3"), part("2/3"), part("3/3")], [vec![1, 4], vec![2], vec![3]]);
        assert!(["0/3", "4/3", "1/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }

    proptest! {
        #![proptest_config(crate::model::properties::seeded())]

        #[test]
        fn exactly_one_shard_owns_a_key(key in ".*", count in 1..20usize) {
            let first: Shard = format!("1/{count}").parse().unwrap();
            prop_assert_eq!(first.siblings().filter(|shard| shard.owns(&key)).count(), 1);
        }

        #[test]
        fn shards_share_out_every_run_once_and_evenly(runs in 0..200usize, count in 1..20usize) {
            let first: Shard = format!("1/{count}").parse().unwrap();
            let shares: Vec<_> = first.siblings().map(|shard| shard.select((0..runs).collect())).collect();
            prop_assert!(shares.iter().all(|share| share.len().abs_diff(runs / count) <= 1));
            let mut all = shares.concat();
            all.sort_unstable();
            prop_assert!(all.into_iter().eq(0..runs));
        }
    }
}
