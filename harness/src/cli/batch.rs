//! The flags that say how runs are made and where they are saved.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::Session;
use super::progress::Progress;
use crate::model::text::Span;
use crate::render::Renders;
use crate::results::{Shard, Store};
use crate::run::{Batch, Settings};

#[derive(clap::Args)]
pub struct BatchOptions {
    /// How many runs to make side by side. Default: what the machine's cores and memory allow.
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where to save results, histories and logs. Default: a new folder in the cache.
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Keep the verdicts that the results folder already has for the same scenario text and programs.
    #[arg(long, requires = "results")]
    pub resume: bool,
    /// Give each run a new cluster, instead of resetting a used one.
    #[arg(long)]
    fresh: bool,
    /// Start the runs in the order that this seed gives.
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Judge as if no scenario declared a known bug, and let generated workloads run into known bugs.
    #[arg(long)]
    pub ignore_known: bool,
    /// How long one step may take. Default: 2m. `gate` gives the candidate less time where the baseline was quick.
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Span>,
}

impl BatchOptions {
    pub fn open(&self, session: &Session, shard: Shard, explains_known: bool) -> Result<Batch> {
        Ok(Batch {
            tools: session.tools.clone(),
            settings: Settings {
                jobs: self.jobs.map(NonZeroUsize::get),
                timeout: self.timeout.map_or(Duration::from_secs(120), |span| span.0),
                ignore_known: self.ignore_known,
                keep: false,
                fresh: self.fresh,
                resume: self.resume,
                shuffle: self.shuffle,
            },
            store: match &self.results {
                Some(folder) => Store::at(folder, shard)?,
                None => default_store(session, shard)?,
            },
            observer: Box::new(Progress::new(session.bars.clone(), session.output, explains_known)),
            interrupt: session.interrupt.clone(),
            kept: Mutex::default(),
            renders: Renders::default(),
            taken_over: 0.into(),
        })
    }
}

/// A new folder in the cache, or in `TMPDIR` if that is read-only.
pub fn default_store(session: &Session, shard: Shard) -> Result<Store> {
    if session.tools.has_read_only_cache() {
        Store::at(&tempfile::Builder::new().prefix("fluxquake-results-").tempdir()?.keep(), shard)
    } else {
        Store::rotating(&session.tools.cache_dir().join("results"), shard)
    }
}
