//! Chaos and regression tests for Flux, against real controllers on a real API server.
//!
//! The product is the `fluxquake` program. Its manual is in the repository's `docs` folder. Other programs can
//! use [`kstatus`], which judges an object's health.

mod bisect;
mod catalogue;
mod check;
mod cli;
mod explore;
mod expression;
mod fault;
mod format;
mod gate;
mod health;
mod history;
pub mod kstatus;
mod lab;
mod list;
mod matrix;
mod mutant;
mod object;
mod process;
#[cfg(test)]
mod properties;
mod report;
mod results;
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
