//! Gives each play a lab of its own, and keeps that lab's secrets out of what is saved.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::controllers::Follower;
use super::runtime::Runtime;
use super::script::Script;
use super::sealed::SealedLab;
use crate::judge::redact::{DISTINCTIVE, Redaction};
use crate::lab::NotStarted;
use crate::lab::{Activity, Lab};
use crate::model::backend::Backend;
use crate::model::rehearsal::{Gap, GapKind};
use crate::model::version::{Component, Spec};
use crate::rehearse::diff::mask::{self, Mask};
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::pin::Pin;
use crate::rehearse::plan::secrets;
use crate::rehearse::record::Play;
use crate::rehearse::sides::Sides;
use crate::rehearse::{diff, worlds};
use crate::run::{Observer, default_jobs, unless_interrupted};
use crate::tools::Tools;

/// What all the labs of a rehearsal share.
pub struct Host<'a> {
    pub tools: &'a Tools,
    pub interrupt: &'a CancellationToken,
    /// These outrank what the repository pins.
    chosen: &'a [(Component, Spec)],
    /// How long Flux may go without progress.
    timeout: Duration,
    keep: bool,
    observer: &'a dyn Observer,
    /// A permit for each lab that may be at work.
    room: Semaphore,
}

/// Those of one cluster.
pub struct Labs<'a> {
    pub host: &'a Host<'a>,
    pub runtime: Runtime,
    pub label: String,
}

pub struct Played {
    /// It has the values of Secrets, and is never saved.
    pub play: Play,
    pub redacted: Play,
    /// The name and the redacted text of each.
    pub logs: Vec<(String, String)>,
    pub kept: Option<(String, Arc<Lab>)>,
    pub redaction: Redaction,
}

impl Played {
    /// For a play that a later one replaces.
    pub async fn discard(self) {
        if let Some((_, lab)) = self.kept {
            lab.halt().await;
            lab.close(None).await;
        }
    }
}

impl<'a> Host<'a> {
    pub fn new(
        tools: &'a Tools,
        chosen: &'a [(Component, Spec)],
        timeout: Duration,
        keep: bool,
        observer: &'a dyn Observer,
        interrupt: &'a CancellationToken,
    ) -> Self {
        crate::lab::sweep();
        // Flux keeps a core busy through all of a play, where a scenario waits half of the time.
        let room = Semaphore::new(default_jobs(Backend::Embedded).div_ceil(2));
        Self { tools, interrupt, chosen, timeout, keep, observer, room }
    }

    pub async fn install(&self, plan: &ClusterPlan, pins: Sides<Option<Pin>>, needs_helm: bool) -> Result<Runtime> {
        let _room = self.room.acquire().await?;
        Runtime::install(plan, pins, self.chosen, needs_helm, self.keep, self.tools).await
    }
}

impl Labs<'_> {
    /// A play that breaks off is no error here, since its history shows why it did.
    pub async fn play(&self, script: Script) -> Result<Played> {
        let Host { interrupt, timeout, keep, observer, room, .. } = self.host;
        let _room = room.acquire().await?;
        let activity = Activity::default();
        let announce = observer.started(self.label.clone(), &activity);
        let plans = script.plans();
        let controllers = Follower::new(&self.runtime, plans[0].instance().base);
        let start =
            SealedLab::start(&self.runtime, &plans, script.scope.clone(), controllers.flags.clone(), activity.clone());
        let sealed = unless_interrupted(interrupt, activity.bound(*timeout, start)).await;
        let sealed = sealed.with_context(|| NotStarted::of(&activity))?;

        let versions = self.runtime.versions.clone();
        let mut play = Play { premise: script.premise.clone(), order: script.order, versions, ..Play::default() };
        let performance = Box::pin(script.perform(&sealed, &self.runtime, controllers, &announce, &mut play));
        let outcome = unless_interrupted(interrupt, activity.bound(*timeout, performance)).await;
        play.error = outcome.err().map(|error| format!("{error:#}"));
        play.history = sealed.lab.journal().read().history.clone();
        if play.error.is_none() {
            play.history.entries.truncate(play.settled.head);
        }
        play.asleep = sealed.asleep();
        play.ledger = sealed.stand_ins().ledger.lock().clone();
        play.ledger.stand_ins.extend(script.plan.stand_ins.iter().cloned());

        let keeps = *keep && !interrupt.is_cancelled();
        if !keeps {
            sealed.lab.halt().await;
        }
        let (logs, redaction) = (sealed.lab.logs(), compare_and_redact(&script, &mut play, &sealed));
        let kept = if keeps {
            Some((self.label.clone(), sealed.lab))
        } else {
            sealed.lab.close(None).await;
            None
        };
        ensure!(!interrupt.is_cancelled(), "interrupted");
        let redaction = redaction?;
        let logs = logs?.into_iter().map(|(name, log)| (name, redaction.text(&log))).collect();
        Ok(Played { redacted: redacted(&play, &redaction), play, logs, kept, redaction })
    }
}

/// Gives the play its changed fields, since only now are all the values at hand that those must not show.
fn compare_and_redact(script: &Script, play: &mut Play, sealed: &SealedLab) -> Result<Redaction> {
    let (live, written) = worlds::live_and_written(play);
    let made_up = sealed.stand_ins().made_up_values.lock().clone();
    let inputs = mask::secret_inputs(written.as_ref(), &made_up);

    let mut redactor = sealed.lab.journal().read().redactor.clone();
    for served in script.plans().into_iter().flat_map(|plan| plan.repositories.values()) {
        secrets::teach(&mut redactor, &served.revisions.base);
        if !served.changed.is_empty() {
            secrets::teach(&mut redactor, &served.revisions.head);
        }
    }
    inputs.iter().filter(|value| value.len() >= DISTINCTIVE).for_each(|value| redactor.learn(value));
    made_up.iter().for_each(|value| redactor.forget(value));
    let redaction = redactor.compile(&play.history)?;
    let mask = Mask::new(&redaction, &inputs, &made_up, written.as_ref());
    play.fields = diff::fields(live.as_ref(), written.as_ref(), &mask);
    Ok(redaction)
}

fn redacted(play: &Play, redaction: &Redaction) -> Play {
    let mut redacted = play.clone();
    redacted.history = redaction.history(&play.history);
    redacted.error = play.error.as_ref().map(|error| redaction.text(error));
    for original in &mut redacted.ledger.originals {
        original.manifest = redaction.object(&original.manifest);
    }
    for entry in &mut redacted.ledger.made_up {
        entry.fields = entry.fields.iter().map(|(key, value)| (key.clone(), redaction.text(value))).collect();
    }
    for flags in redacted.unfollowed_flags.base.values_mut().chain(redacted.unfollowed_flags.head.values_mut()) {
        *flags = flags.iter().map(|flag| redaction.text(flag)).collect();
    }
    for reading in redacted.readings.base.iter_mut().chain(&mut redacted.readings.head) {
        if let Some(Gap { kind: GapKind::Remote(entries), .. }) = &mut reading.gap {
            entries.iter_mut().for_each(|entry| *entry = redaction.text(entry));
        }
    }
    redacted
}
