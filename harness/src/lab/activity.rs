//! What a run is waiting for, and the alarm that any of its background parts can raise.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Default)]
pub struct Activity {
    waiting_for: Arc<watch::Sender<String>>,
    alarm: Arc<watch::Sender<Option<String>>>,
}

impl Activity {
    /// `what` completes "waiting for …", both in live progress and in a timeout.
    pub fn wait_for(&self, what: impl Into<String>) {
        self.waiting_for.send_replace(what.into());
    }

    pub fn waiting_for(&self) -> watch::Receiver<String> {
        self.waiting_for.subscribe()
    }

    /// Probes until nothing is missing, for state that offers no watch. The caller's timeout bounds it.
    pub async fn until<F>(&self, mut missing: impl FnMut() -> F) -> Result<()>
    where
        F: Future<Output = Result<Option<String>>>,
    {
        let began = Instant::now();
        while let Some(what) = missing().await? {
            self.wait_for(what);
            // Quick at first, then rare enough that probing does not slow what it waits for.
            let pause = (began.elapsed() / 20).clamp(Duration::from_millis(5), Duration::from_millis(200));
            tokio::time::sleep(pause).await;
        }
        Ok(())
    }

    /// Ends the run with an error. The first alarm is the cause; later ones are its echoes.
    pub fn raise(&self, cause: String) {
        self.alarm.send_modify(|alarm| {
            alarm.get_or_insert(cause);
        });
    }

    /// Runs `task` in the background, and raises the alarm if it fails.
    pub fn guard(&self, task: impl Future<Output = Result<()>> + Send + 'static) -> AbortOnDropHandle<()> {
        let activity = self.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            if let Err(error) = task.await {
                activity.raise(format!("{error:#}"));
            }
        }))
    }

    /// Runs `work`, unless the alarm is raised or `limit` passes first.
    pub async fn bound<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut alarm = self.alarm.subscribe();
        let raised = async { alarm.wait_for(Option::is_some).await.map(drop) };
        let finished = tokio::select! {
            finished = tokio::time::timeout(limit, work) => finished.ok(),
            _ = raised => None,
        };
        if let Some(cause) = self.alarm.borrow().clone() {
            return Err(anyhow!(cause));
        }
        finished.unwrap_or_else(|| {
            let (limit, what) = (humantime::format_duration(limit), self.waiting_for.borrow());
            Err(anyhow!("timed out after {limit} waiting for {}", *what))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_timeout_says_what_was_missing() {
        let activity = Activity::default();
        let never = activity.until(|| async { Ok(Some("the moon".into())) });
        let error = activity.bound(Duration::from_millis(20), never).await.unwrap_err();
        assert_eq!(error.to_string(), "timed out after 20ms waiting for the moon");
    }

    #[tokio::test]
    async fn the_first_alarm_outranks_work_that_succeeded() {
        let activity = Activity::default();
        activity.raise("etcd died".into());
        activity.raise("connection refused".into());
        let error = activity.bound(Duration::from_secs(60), async { Ok(()) }).await.unwrap_err();
        assert_eq!(error.to_string(), "etcd died");
    }
}
