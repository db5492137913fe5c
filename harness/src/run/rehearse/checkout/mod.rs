//! The user's repository at the base and at the head, and what can be told from its files without running Flux.

pub mod change;
mod charts;
pub mod entry;
pub mod git;
pub mod offline;
pub mod pin;
pub mod settings;
pub mod snapshot;

/// Anything that there is one of for the base and one for the head.
#[derive(Clone, Default)]
pub struct Sides<T> {
    pub base: T,
    pub head: T,
}

impl<T> Sides<T> {
    pub fn both(&self) -> [&T; 2] {
        [&self.base, &self.head]
    }

    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Sides<U> {
        Sides { base: change(&self.base), head: change(&self.head) }
    }
}
