//! Reads the user's repository. It writes nothing there, fetches nothing, and runs no filter or hook.

pub mod change;
pub mod example;
mod folder;
pub mod git;
pub mod listing;
mod log;
mod merge;
pub mod snapshot;
mod target;
pub mod trailers;
mod work_tree;
