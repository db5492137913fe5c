//! The security boundary. Whatever a repository says, the lab contacts no other host, runs no program, and touches
//! no file outside it.
//!
//! `files`, `charts` and `schema` change what a build would fetch. `objects` changes what Flux then applies, by the
//! tables in `fields`, since patches and variables can still set any field of an object.

pub mod charts;
pub mod encrypted;
pub mod fields;
pub mod files;
mod kustomization;
pub mod objects;
mod schema;

pub use self::kustomization::PLUGIN_LISTS;
