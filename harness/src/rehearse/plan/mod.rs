//! Decides what to play, from the files of the two sides and from what a lab has shown so far. It does no I/O.

pub mod address;
pub mod artifacts;
pub mod bases;
pub mod charts;
pub mod cluster;
pub mod dependencies;
pub mod entry;
pub mod flags;
pub mod hosts;
pub mod instance;
pub mod kinds;
pub mod leftovers;
pub mod limits;
pub mod packages;
pub mod past;
pub mod pin;
pub mod reach;
pub mod readers;
pub mod remote;
pub mod retired;
pub mod revision;
pub mod secrets;
pub mod served;
pub mod settings;
pub mod standing;
pub mod supply;
#[cfg(test)]
mod tests;
pub mod turns;
pub mod variables;
pub mod wants;
