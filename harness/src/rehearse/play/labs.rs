//! Gives each play a lab of its own, and keeps that lab's secrets out of what is saved.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio_util::sync::CancellationToken;

use super::controllers::Follower;
use super::runtime::Runtime;
use super::script::Script;
use super::sealed::SealedLab;
use crate::judge::redact::Redaction;
use crate::lab::{Activity, Lab};
use crate::model::rehearsal::{Gap, GapKind};
use crate::rehearse::plan::secrets;
use crate::rehearse::record::Play;
use crate::run::{Observer, unless_interrupted};

pub struct Labs<'a> {
    pub runtime: Runtime,
    label: String,
    /// How long Flux may go without progress.
    timeout: Duration,
    keep: bool,
    observer: &'a dyn Observer,
    interrupt: &'a CancellationToken,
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

impl<'a> Labs<'a> {
    pub fn new(
        runtime: Runtime,
        label: String,
        timeout: Duration,
        keep: bool,
        observer: &'a dyn Observer,
        interrupt: &'a CancellationToken,
    ) -> Self {
        crate::lab::sweep();
        Self { runtime, label, timeout, keep, observer, interrupt }
    }

    /// A play that breaks off is no error here, since its history shows why it did.
    pub async fn play(&self, script: Script) -> Result<Played> {
        let activity = Activity::default();
        let announce = self.observer.started(self.label.clone(), &activity);
        let plans = script.plans();
        let controllers = Follower::new(&self.runtime, plans[0].instance().base);
        let start = SealedLab::start(&self.runtime, &plans, controllers.flags.clone(), activity.clone());
        let sealed = unless_interrupted(self.interrupt, activity.bound(self.timeout, start)).await;
        let sealed = sealed.context("cannot start the lab")?;

        let versions = self.runtime.versions.clone();
        let mut play = Play { premise: script.premise.clone(), order: script.order, versions, ..Play::default() };
        let performance = Box::pin(script.perform(&sealed, &self.runtime, controllers, &announce, &mut play));
        let outcome = unless_interrupted(self.interrupt, activity.bound(self.timeout, performance)).await;
        play.error = outcome.err().map(|error| format!("{error:#}"));
        play.history = sealed.lab.journal().read().history.clone();
        if play.error.is_none() {
            play.history.entries.truncate(play.settled.head);
        }
        play.ledger = sealed.stand_ins().ledger.lock().clone();
        play.ledger.stand_ins.extend(script.plan.stand_ins.iter().cloned());

        let keeps = self.keep && !self.interrupt.is_cancelled();
        if !keeps {
            sealed.lab.halt().await;
        }
        let (logs, redaction) = (sealed.lab.logs(), redaction_for(&script, &play, &sealed));
        let kept = if keeps {
            Some((self.label.clone(), sealed.lab))
        } else {
            sealed.lab.close(None).await;
            None
        };
        ensure!(!self.interrupt.is_cancelled(), "interrupted");
        let redaction = redaction?;
        let logs = logs?.into_iter().map(|(name, log)| (name, redaction.text(&log))).collect();
        Ok(Played { redacted: redacted(&play, &redaction), play, logs, kept, redaction })
    }
}

fn redaction_for(script: &Script, play: &Play, sealed: &SealedLab) -> Result<Redaction> {
    let mut redactor = sealed.lab.journal().read().redactor.clone();
    for served in script.plans().into_iter().flat_map(|plan| plan.repositories.values()) {
        secrets::teach(&mut redactor, &served.revisions.base);
        if !served.changed.is_empty() {
            secrets::teach(&mut redactor, &served.revisions.head);
        }
    }
    for value in sealed.stand_ins().made_up_values.lock().iter() {
        redactor.forget(value);
    }
    Ok(redactor.compile(&play.history)?)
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
