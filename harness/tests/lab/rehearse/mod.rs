//! Rehearsals of small repositories that are shaped like real ones.

mod action;
mod fleet;
mod harms;
mod input;
mod past;
mod stand_ins;
mod untrusted;
