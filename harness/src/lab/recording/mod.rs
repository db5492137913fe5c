//! Writes the history: the journal holds it, the recorder adds every change of an object, and an audit checks it.

pub mod announcements;
pub mod audit;
pub mod journal;
mod ledger;
mod listing;
pub mod recorder;
