//! Gives each play of a rehearsal a lab of its own, and keeps that lab's secrets out of what comes back.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use regex::Regex;
use tokio_util::sync::CancellationToken;

use super::past::Past;
use super::play::{self, Played, Setting};
use super::subject::Subject;
use crate::lab::{Activity, Lab, Pool, Programs};
use crate::model::object::World;
use crate::model::rehearsal::Order;
use crate::run::{Observer, unless_interrupted};

pub struct Labs<'a> {
    pub programs: Arc<Programs>,
    pub tolerates_unset_variables: bool,
    /// How long Flux may go without progress.
    pub timeout: Duration,
    pub label: String,
    pub observer: &'a dyn Observer,
    pub interrupt: &'a CancellationToken,
}

impl Labs<'_> {
    pub async fn play(&self, subject: &Arc<Subject>, past: &Past, order: Order) -> Result<Played> {
        self.with_lab(async |setting| {
            let mut played = play::play(&setting, subject, past, order).await?;
            let clean = cleaner(setting.lab)?;
            let chains = played.changes.iter_mut().flat_map(|it| &mut it.chain);
            let texts = chains.chain(played.unrehearsed.iter_mut().map(|it| &mut it.why)).chain(&mut played.notes);
            texts.for_each(|text| *text = clean(text));
            Ok(played)
        })
        .await
    }

    /// What Flux makes of the subject's base in an empty cluster.
    pub async fn sync(&self, subject: &Arc<Subject>) -> Result<World> {
        self.with_lab(async |setting| play::sync(&setting, subject).await).await
    }

    async fn with_lab<T>(&self, work: impl AsyncFnOnce(Setting) -> Result<T>) -> Result<T> {
        let activity = Activity::default();
        let announce = self.observer.started(self.label.clone(), &activity);
        let start = activity.bound(self.timeout, async {
            Lab::start(&Pool::new(false), self.programs.clone(), None, activity.clone()).await
        });
        let lab = Arc::new(unless_interrupted(self.interrupt, start).await.context("cannot start the lab")?);
        let setting =
            Setting { lab: &lab, announce: &announce, tolerates_unset_variables: self.tolerates_unset_variables };
        let done = unless_interrupted(self.interrupt, activity.bound(self.timeout, Box::pin(work(setting)))).await;
        let done = done.or_else(|error| Err(anyhow!(cleaner(&lab)?(&format!("{error:#}")))));
        lab.close(None).await;
        done
    }
}

/// Flux's messages can quote a Secret, and name the lab's folder.
fn cleaner(lab: &Lab) -> Result<impl Fn(&str) -> String + use<>> {
    let state = lab.journal().read();
    let redaction = state.redactor.compile(&state.history)?;
    let workspace = regex::escape(&lab.workspace.path().to_string_lossy());
    let build_folder = Regex::new(&format!(r"{workspace}/[\w-]+/tmp/[\w-]+"))?;
    Ok(move |text: &str| redaction.text(&build_folder.replace_all(text, ".")))
}
