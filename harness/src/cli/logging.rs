//! `-v`: a log on standard error, for finding out why a run hangs.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// Libraries are left out, since theirs may hold tokens.
pub fn start(verbosity: u8) {
    if verbosity > 0 {
        let own = Targets::new().with_target("fluxquake", if verbosity == 1 { Level::DEBUG } else { Level::TRACE });
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_timer(Uptime::default());
        tracing_subscriber::registry().with(lines.with_target(false).with_level(false)).with(own).init();
    }
}

pub fn is_on() -> bool {
    tracing::enabled!(Level::INFO)
}
