//! Accounts for every write to the cluster, which is cheaper than listing every kind to find one that was missed.
//!
//! etcd numbers its writes without gaps, and a resource version is such a number. So once each number up to the
//! present has been seen, the recorder has missed nothing. Any gap only means that the lists are needed.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Ledger {
    /// The journal has all that it wants of the writes up to this one. `None` until lists have shown that.
    complete: Option<u64>,
    later: BTreeSet<u64>,
}

impl Ledger {
    /// The journal has this write, or does not want it.
    pub fn enter(&mut self, version: u64) {
        self.later.insert(version);
    }

    /// Lists that were made at this version or later had nothing new.
    pub fn close_at(&mut self, version: u64) {
        self.complete = self.complete.max(Some(version));
        self.later = self.later.split_off(&(version + 1));
    }

    pub fn is_complete_at(&self, version: u64) -> bool {
        self.complete.is_some_and(|complete| (complete + 1..=version).all(|write| self.later.contains(&write)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_stays_until_it_is_filled_or_lists_have_closed_it() {
        let mut ledger = Ledger::default();
        [11, 13, 15].into_iter().for_each(|version| ledger.enter(version));
        assert!(!ledger.is_complete_at(11));
        ledger.close_at(10);
        assert_eq!([10, 11, 12, 13].map(|version| ledger.is_complete_at(version)), [true, true, false, false]);
        ledger.enter(12);
        assert!(ledger.is_complete_at(13) && !ledger.is_complete_at(15));
        ledger.close_at(14);
        assert!(ledger.is_complete_at(15));
    }
}
