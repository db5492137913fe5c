//! Turns results into text for people. Nothing here does I/O.

pub mod terminal;
