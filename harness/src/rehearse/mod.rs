//! Plays a change to a user's repository on the real controllers, from its base to its head.
//!
//! Each part uses only those above it, and only the last eight do I/O. `tests/layers.rs` checks both.

mod sides;

mod marks;

mod facts;

mod record;

mod worlds;

mod boundary;

mod plan;

mod diff;

mod judge;

mod repository;

mod fetch;

mod play;

mod rounds;

mod cluster;

mod saved;

mod snapshots;

mod session;

pub use self::facts::settings::host;
pub use self::fetch::{Mirror, Sources};
pub use self::repository::change::Location;
pub use self::repository::example::write_example;
pub use self::saved::{is_saved_in, read_saved};
pub use self::session::{Request, rehearse};
