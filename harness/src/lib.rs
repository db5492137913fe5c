//! Chaos and regression tests for Flux, against real controllers on a real API server.
//!
//! The product is the `fluxquake` program. Its manual is in the repository's `docs` folder. Other programs can
//! use [`kstatus`], which judges an object's health.

mod catalogue;
mod check;
mod cli;
mod expression;
mod fault;
mod health;
mod history;
pub mod kstatus;
mod lab;
mod object;
mod process;
mod report;
mod run;
mod scenario;
mod step;
mod text;
mod tls;
mod tools;
mod verdict;
mod version;
mod yaml;

/// Runs the command line of the current process.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
