//! Small helpers for lists.

use std::collections::HashSet;
use std::hash::Hash;

/// The first item with each key, in order.
pub fn distinct<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}
