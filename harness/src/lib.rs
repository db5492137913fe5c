//! Chaos and regression tests for Flux, against real controllers on a real API server.
//!
//! The product is the `fluxquake` program. Its manual is in the repository's `docs` folder. Other programs can
//! use [`kstatus`], which judges an object's health.

// Each module uses only those above it, and the first three do no I/O. `tests/layers.rs` checks both.
mod model;

mod flux;

mod judge;

mod tools;

mod lab;

mod render;

mod scenario;

mod generator;

mod results;

mod run;

mod snapshot;

mod rehearse;

mod compare;

mod explore;

mod report;

mod cli;

pub use self::model::kstatus;

/// Runs the command line of the current process.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
