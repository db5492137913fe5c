//! Makes up what a real cluster has and git does not.

pub mod maker;
pub mod storage;
pub mod variables;
