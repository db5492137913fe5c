//! What each controller's watches have been told so far, and the stalling of them.

use std::collections::HashMap;
use std::sync::Arc;

use futures::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::events::Splitter;
use crate::lab::net::http::Body;
use crate::lab::recording::journal::Journal;
use crate::model::history::{Actor, Change};

/// An actor's view of one kind.
type View = (Actor, String);

#[derive(Default)]
pub struct Feeds {
    states: Mutex<HashMap<View, Feed>>,
    /// With the name of the fault.
    stalled: watch::Sender<HashMap<View, String>>,
}

#[derive(Clone, Copy, Default)]
struct Feed {
    delivered: u64,
    refused: bool,
}

impl Feeds {
    /// The newest resource version of this kind that the actor has been sent. `None` if it hears of no changes to it.
    pub fn heard(&self, actor: Actor, kind: &str) -> Option<u64> {
        let view = (actor, kind.into());
        let feed = self.states.lock().get(&view).copied().unwrap_or_default();
        (!feed.refused && !self.stalled.borrow().contains_key(&view)).then_some(feed.delivered)
    }

    /// Whether the actor's last attempt to list or watch some kind was refused.
    pub fn is_locked_out(&self, actor: Actor) -> bool {
        self.states.lock().iter().any(|((whose, _), feed)| *whose == actor && feed.refused)
    }

    pub fn is_watching(&self, actor: Actor) -> bool {
        self.states.lock().iter().any(|((whose, _), feed)| *whose == actor && !feed.refused)
    }

    /// Forgets what an earlier process of this actor was told.
    pub fn reset(&self, actor: Actor) {
        self.states.lock().retain(|(whose, _), _| *whose != actor);
    }

    /// Withholds events, in order, until `resume`.
    pub fn stall(&self, actor: Actor, kind: &str, fault: &str) {
        self.stalled.send_modify(|stalled| drop(stalled.insert((actor, kind.into()), fault.into())));
    }

    pub fn resume(&self, fault: &str) {
        self.stalled.send_modify(|stalled| stalled.retain(|_, name| name != fault));
    }

    pub(super) fn set_refused(&self, view: View, refused: bool) {
        self.states.lock().entry(view).or_default().refused = refused;
    }

    /// Passes on a watch that starts at version `from`, noting how far it has come.
    pub(super) fn relay(self: Arc<Self>, view: View, from: u64, events: Incoming, journal: Journal) -> Body {
        self.advance(&view, from);
        let mut splitter = Splitter::default();
        let frames = events.into_data_stream().err_into().and_then(move |chunk| {
            let events = splitter.completed_by(&chunk);
            // Flux prunes for these at once. The recorder's watch may be slower, and would put effect before cause.
            events.terminating_owners().for_each(|object| journal.observe(object, Change::Created));
            let (feeds, view, journal, newest) = (self.clone(), view.clone(), journal.clone(), events.newest_version());
            async move {
                let mut stalled = feeds.stalled.subscribe();
                let fault = stalled.borrow().get(&view).cloned();
                if let Some(fault) = fault {
                    journal.fire(&fault);
                }
                stalled.wait_for(|stalled| !stalled.contains_key(&view)).await?;
                feeds.advance(&view, newest);
                Ok(Frame::data(chunk))
            }
        });
        StreamBody::new(frames).boxed_unsync()
    }

    fn advance(&self, view: &View, version: u64) {
        let mut states = self.states.lock();
        let feed = states.entry(view.clone()).or_default();
        feed.delivered = feed.delivered.max(version);
    }
}
