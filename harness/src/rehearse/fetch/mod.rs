//! Fetches the charts and the sources that a change reaches. Nothing else in a rehearsal contacts a host that a
//! repository names.
//!
//! `supplier` decides what is fetched, and `fetcher` gets it from the cache or by one of the three protocols. Those
//! speak to a server through a `visit`, which logs in, and that through `web`, which guards each request.

mod cache;
mod fetcher;
mod git;
mod index;
mod logins;
mod registry;
pub mod supplier;
#[cfg(test)]
mod tests;
mod visit;
mod web;

pub use self::fetcher::{Fetcher, Sources};
pub use self::web::Mirror;
