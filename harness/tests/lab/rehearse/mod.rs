//! Rehearsals of small repositories that are shaped like real ones.

mod action;
mod fleet;
mod harms;
mod input;
mod stand_ins;
mod untrusted;
