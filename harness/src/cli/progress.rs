//! Live progress on the terminal, and each result as it comes.

use std::collections::HashSet;
use std::fmt::Write;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use super::output::{Output, remark};
use crate::lab::Activity;
use crate::model::text::printable;
use crate::model::verdict::Outcome;
use crate::report::terminal;
use crate::results::RunResult;
use crate::run::Observer;

pub struct Progress {
    bars: MultiProgress,
    output: Output,
    explains_known: bool,
    logs_steps: bool,
    /// So that a cause that many runs share is given once.
    explained: Mutex<HashSet<String>>,
}

impl Progress {
    pub fn new(bars: MultiProgress, output: Output, explains_known: bool) -> Self {
        Self { bars, output, explains_known, logs_steps: false, explained: Mutex::default() }
    }

    /// For one long run, which would otherwise be silent where no bar can be drawn.
    pub fn logging_steps(self) -> Self {
        Self { logs_steps: true, ..self }
    }

    fn explains(&self, run: &RunResult) -> bool {
        match run.outcome {
            Outcome::Pass => false,
            Outcome::Known => self.explains_known && run.repetition == 1,
            Outcome::Error if run.saved.is_none() => {
                self.explained.lock().insert(run.message.clone().unwrap_or_default())
            }
            // A rerun that fails in the same way needs only its one line.
            Outcome::Fail | Outcome::UnexpectedPass => {
                self.explained.lock().insert(format!("{} {} {:?}", run.scenario, run.setting(), run.failed))
            }
            Outcome::Error | Outcome::Skip => true,
        }
    }
}

impl Observer for Progress {
    fn started(&self, label: String, activity: &Activity) -> Box<dyn Fn(&str) + Send + Sync> {
        let waiting_for = activity.waiting_for();
        let waiting = move |_: &ProgressState, out: &mut dyn Write| {
            let _ = write!(out, "waiting for {}", printable(waiting_for.borrow().lines().next().unwrap_or_default()));
        };
        let style =
            ProgressStyle::with_template("{spinner} {prefix:.bold}   {elapsed}   {wide_msg}\n    {waiting:.dim}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner()).with_key("waiting", waiting);
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        let bar = self.bars.add(bar.with_prefix(printable(&label)).with_message("start the lab"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        let logs_steps = self.logs_steps && bar.is_hidden();
        Box::new(move |step| {
            if logs_steps {
                remark(format_args!("{:>3}s  {}: {step}", bar.elapsed().as_secs(), bar.prefix()));
            }
            bar.set_message(printable(step).replace('\n', " "));
        })
    }

    fn finished(&self, run: &RunResult) {
        let detail = if self.explains(run) { terminal::detail(run) } else { terminal::notes(run) };
        let text = format!("{}\n{detail}", terminal::headline(run));
        self.bars.suspend(|| self.output.say(text.trim_end()));
    }
}
