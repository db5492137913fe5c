//! The changes of behaviour that a fix explains, in scenarios other than its own.
//!
//! The scenarios of a theme share their first steps, so a fix shows in the controls of a bug too. A change that also
//! shows in another theme is too wide to be that fix, and blocks there.

use std::collections::HashSet;

use super::{Difference, DifferenceKind, Pair};

/// Each is a theme, and a change that came with a fix in one of its scenarios.
#[derive(Default)]
pub struct Fixes(HashSet<(String, String)>);

impl Fixes {
    pub fn among<'p>(pairs: impl Iterator<Item = &'p Pair>) -> Self {
        let changes = pairs.flat_map(Pair::changes_beside_a_fix);
        Self(changes.filter_map(|change| key(&change)).collect())
    }

    pub fn explain(&self, difference: &Difference) -> bool {
        difference.kind == DifferenceKind::ChangedBehaviour && key(difference).is_some_and(|key| self.0.contains(&key))
    }
}

fn key(change: &Difference) -> Option<(String, String)> {
    let (theme, _) = change.scenario.rsplit_once('/')?;
    Some((theme.into(), change.statement.clone()?))
}
