//! Turns results and scenarios into text for people. Nothing here does I/O.

pub mod catalogue;
pub mod terminal;
