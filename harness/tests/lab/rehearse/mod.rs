//! Rehearsals of small repositories that are shaped like real ones.

mod action;
mod base;
mod differential;
mod fleet;
mod flux_itself;
mod guesses;
mod harms;
mod input;
mod past;
mod saved;
mod stand_ins;
mod untrusted;
