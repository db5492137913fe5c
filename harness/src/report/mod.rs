//! Turns results and scenarios into text for people. Nothing here does I/O.

pub mod catalogue;
mod explanation;
pub mod exploration;
pub mod gate;
mod grid;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod rehearsal;
pub mod terminal;
#[cfg(test)]
mod tests;
