//! Plays a plan in a lab, and writes down what happens.

mod chance;
mod controllers;
mod converge;
mod gate;
mod kinds;
pub mod labs;
mod observed;
mod pacing;
mod patches;
pub mod runtime;
pub mod script;
mod sealed;
mod stand_ins;
