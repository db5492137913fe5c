//! Runs the catalogue again and again, in other orders and under load. No verdict may change.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::saved::Saved;

const ROUNDS: u32 = 10;
/// Made with a new cluster for each run, which shows that reuse changes nothing.
const FRESH_ROUND: u32 = 1;
const BUSY_ROUND: u32 = 2;

pub fn run(shell: &Shell, fluxquake: &Path, saved: &Saved) -> Result<()> {
    let mut changed = Vec::new();
    for round in 1..=ROUNDS {
        let run = cmd!(shell, "{fluxquake} run").arg(format!("--shuffle={round}"));
        let run = run.args((round == FRESH_ROUND).then_some("--fresh")).args(saved.flags(&format!("trust-{round}")));
        // Exit 0 means that exactly the declared checks failed, so rounds with it agree check by check.
        if with_busy_cores(round == BUSY_ROUND, || run.run()).is_err() {
            changed.push(round);
        }
    }
    ensure!(changed.is_empty(), "verdicts changed in the rounds {changed:?}");
    println!("No verdict changed in {ROUNDS} rounds.");
    Ok(())
}

fn with_busy_cores<T>(is_wanted: bool, work: impl FnOnce() -> T) -> T {
    let spinning = AtomicBool::new(is_wanted);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, Into::into) {
            scope.spawn(|| {
                while spinning.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        let result = work();
        spinning.store(false, Ordering::Relaxed);
        result
    })
}
