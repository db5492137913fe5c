//! Tells the user, on standard error, what an install is doing.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

/// One install: a spinner on a terminal, and a line for each step elsewhere.
pub struct Progress {
    what: String,
    started: Instant,
    display: MultiProgress,
    spinner: Option<ProgressBar>,
}

impl Progress {
    pub fn start(display: &MultiProgress, what: String) -> Self {
        let spinner = (!display.is_hidden()).then(|| {
            let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>3.dim} {wide_msg}");
            let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
            let spinner = display.add(spinner);
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        Self { what, started: Instant::now(), display: display.clone(), spinner }
    }

    pub fn step(&self, doing: &str) {
        let line = format!("installing {}: {doing}", self.what);
        match &self.spinner {
            Some(spinner) => spinner.set_message(line),
            None => tell(&self.display, &line),
        }
    }

    /// Without a terminal, only each tenth gets a line.
    pub fn count(&self, doing: &str, done: usize, total: usize) {
        if self.spinner.is_some() || done.is_multiple_of(total.div_ceil(10).max(1)) {
            self.step(&format!("{doing}, {done} of {total} packages"));
        }
    }

    /// It stays on the screen.
    pub fn hint(&self, hint: &str) {
        tell(&self.display, &format!("installing {}: {hint}", self.what));
    }

    pub fn finish(&self) {
        tell(&self.display, &format!("installed {} in {:.1}s", self.what, self.started.elapsed().as_secs_f64()));
    }
}

/// The line stays on the screen, above any spinner.
pub fn tell(display: &MultiProgress, line: &str) {
    if cfg!(test) {
        // The test runner captures only what the macro prints.
        return eprintln!("{line}");
    }
    // A closed standard error is no reason to stop an install.
    let _ = display.suspend(|| writeln!(io::stderr(), "{line}"));
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(spinner) = &self.spinner {
            spinner.finish_and_clear();
            self.display.remove(spinner);
        }
    }
}
