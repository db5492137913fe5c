//! Real runs that test the harness itself. They install what they need, and fail if they cannot.
#![allow(clippy::unwrap_used)]

mod bench;
mod broken;
mod browser;
mod cases;
mod compare;
mod coverage;
mod explore;
mod faults;
mod first_verdict;
mod gate;
mod generated;
mod images;
mod lifetime;
mod limits;
mod machines;
mod rehearse;
mod results;
mod secrets;
mod stalls;
mod steps;
mod upgrades;
mod verdicts;
mod wait;
