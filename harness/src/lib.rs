//! Chaos and regression tests for Flux, against real controllers on a real API server.

mod process;
mod text;
mod version;
