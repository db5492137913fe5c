//! Real runs that test the harness itself. They install what they need, and fail if they cannot.
#![allow(clippy::unwrap_used)]

mod bench;
mod faults;
mod lifetime;
mod secrets;
mod steps;
mod verdicts;
mod wait;
