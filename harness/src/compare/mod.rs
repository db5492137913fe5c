//! Compares versions of Flux: chooses which runs to make, and reads their results side by side.

pub mod bisect;
pub mod coverage;
pub mod gate;
pub mod matrix;
mod rounds;

pub use self::rounds::Rounds;
