//! Plays a change to a user's repository on the real controllers, from its base to its head.
//!
//! Each part uses only those above it, and only the last four do I/O. `tests/layers.rs` checks both.

mod sides;

mod marks;

mod facts;

mod record;

mod worlds;

mod boundary;

mod plan;

mod judge;

mod repository;

mod play;

mod saved;

mod session;

pub use self::repository::change::Location;
pub use self::saved::{is_saved_in, read_saved};
pub use self::session::{Request, rehearse};
