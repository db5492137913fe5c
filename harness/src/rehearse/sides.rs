//! Anything that there is one of for the base and one for the head.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sides<T> {
    pub base: T,
    pub head: T,
}

impl<T> Sides<T> {
    pub fn both(&self) -> [&T; 2] {
        [&self.base, &self.head]
    }

    pub fn of(&self, is_head: bool) -> &T {
        if is_head { &self.head } else { &self.base }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { base: &self.base, head: &self.head }
    }

    pub fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> Sides<U> {
        Sides { base: change(&self.base), head: change(&self.head) }
    }
}

impl<T: Clone> Sides<T> {
    pub fn same(value: T) -> Self {
        Self { base: value.clone(), head: value }
    }
}
