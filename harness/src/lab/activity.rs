//! What a run is waiting for, and the alarm that any of its background parts can raise.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::not_started::OpenLogs;

#[derive(Clone, Default)]
pub struct Activity {
    waiting_for: Arc<watch::Sender<String>>,
    alarm: Arc<watch::Sender<Option<String>>>,
    renewals: Arc<watch::Sender<()>>,
    pub(super) logs: OpenLogs,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TimedOut(String);

impl Activity {
    /// `what` completes "waiting for …", both in live progress and in a timeout. Lines after the first say what
    /// to do about it, and only a timeout shows them.
    pub fn wait_for(&self, what: impl Into<String>) {
        let what = what.into();
        if self.waiting_for.send_replace(what.clone()) != what {
            tracing::debug!("waiting for {}", what.lines().next().unwrap_or_default());
        }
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
            pause(began).await;
        }
        Ok(())
    }

    /// Probes until there is a result. `what` is what is waited for meanwhile.
    pub async fn until_some<T, F>(&self, what: &str, mut probe: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let began = Instant::now();
        loop {
            if let Some(result) = probe().await? {
                return Ok(result);
            }
            self.wait_for(what);
            pause(began).await;
        }
    }

    /// Ends the run with an error. Only the first cause is kept, since later ones follow from it.
    pub fn raise(&self, cause: String) {
        self.alarm.send_modify(|alarm| {
            alarm.get_or_insert(cause);
        });
    }

    /// Shows its progress in the same place, and has an alarm of its own.
    pub fn sibling(&self) -> Self {
        Self { waiting_for: self.waiting_for.clone(), logs: self.logs.clone(), ..Self::default() }
    }

    /// Fails, with the cause, once the alarm is raised.
    pub async fn raised(self) -> Result<()> {
        let cause = self.alarm.subscribe().wait_for(Option::is_some).await?.clone();
        Err(anyhow!(cause.unwrap_or_default()))
    }

    /// Runs `task` in the background, and raises the alarm if it fails.
    pub fn guard(&self, task: impl Future<Output = Result<()>> + Send + 'static) -> AbortOnDropHandle<()> {
        let activity = self.clone();
        AbortOnDropHandle::new(tokio::spawn(
            async move {
                if let Err(error) = task.await {
                    activity.raise(format!("{error:#}"));
                }
            }
            .in_current_span(),
        ))
    }

    /// For work of many parts, each of which has the time limit to itself.
    pub fn renew_time_limit(&self) {
        self.renewals.send_replace(());
    }

    /// Runs `work`, unless the alarm is raised or `limit` passes first.
    pub async fn bound<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut renewals = self.renewals.subscribe();
        let timed_out = async {
            while tokio::time::timeout(limit, renewals.changed()).await.is_ok() {}
            let (limit, what) = (humantime::format_duration(limit), self.waiting_for.borrow());
            let advice = if what.contains('\n') { "" } else { "\nIf that only takes longer, raise --timeout." };
            TimedOut(format!("timed out after {limit} waiting for {}{advice}", *what)).into()
        };
        let in_time = async {
            tokio::select! {
                biased;
                finished = work => finished,
                error = timed_out => Err(error),
            }
        };
        self.unless_raised(in_time).await
    }

    /// If the alarm is raised, its cause replaces whatever came of `work`.
    pub async fn unless_raised<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let finished = tokio::select! {
            finished = work => finished,
            Err(cause) = self.clone().raised() => Err(cause),
        };
        self.alarm.borrow().clone().map_or(finished, |cause| Err(anyhow!(cause)))
    }
}

/// Adds at most a twentieth to a wait. A probe reads all objects, so a long wait in a large lab must have few of them.
async fn pause(began: Instant) {
    tokio::time::sleep((began.elapsed() / 20).clamp(Duration::from_millis(5), Duration::from_secs(5))).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_timeout_says_what_was_missing() {
        let activity = Activity::default();
        let never = activity.until(|| async { Ok(Some("the moon".into())) });
        let error = activity.bound(Duration::from_millis(20), never).await.unwrap_err();
        assert_eq!(
            error.to_string(),
            "timed out after 20ms waiting for the moon\nIf that only takes longer, raise --timeout."
        );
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
