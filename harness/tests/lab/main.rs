//! Real runs that test the harness itself. They install what they need, and fail if they cannot.
#![allow(clippy::unwrap_used)]

mod bench;
mod broken;
mod browser;
mod compare;
mod explore;
mod faults;
mod images;
mod lifetime;
mod results;
mod secrets;
mod steps;
mod verdicts;
mod wait;
