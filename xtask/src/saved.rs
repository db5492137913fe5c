//! Where the long jobs keep their runs. They share it, so one can go on from another.

use std::path::PathBuf;

const ROOT: &str = "fluxquake-results";

#[derive(clap::Args)]
pub struct Saved {
    /// Keep the verdicts that fluxquake-results already has.
    #[arg(long)]
    resume: bool,
}

impl Saved {
    pub fn path(name: &str) -> PathBuf {
        [ROOT, name].iter().collect()
    }

    pub fn flags(&self, backend: &str) -> Vec<String> {
        let results = format!("--results={}", Self::path(backend).display());
        [results].into_iter().chain(self.resume.then(|| "--resume".into())).collect()
    }
}
