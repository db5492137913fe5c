//! Searches for faults that do harm, knowing nothing but a recording of a run without them.
//!
//! A `workload` is recorded, its `site`s give `plan`s, and a plan that shows a new `symptom` becomes a `case`.
//! The `campaign` confirms it, has it `shrink`, and puts it on the `shelf`.

mod campaign;
mod case;
mod draft;
mod end_state;
mod fault;
mod findings;
mod order;
mod plan;
mod record;
mod search;
mod shelf;
mod shrink;
mod site;
mod symptom;
mod workload;

pub use self::campaign::{Audience, Explorer};
pub use self::case::CONFIRMATIONS;
pub use self::record::{Coverage, Exploration, Reproducer, Trial, Verdict};
pub use self::shelf::Shelf;
pub use self::shrink::{Reduction, Shrinker};
