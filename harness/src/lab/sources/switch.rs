//! Where a fault plugs into one of the lab's servers.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::lab::net::http::Response;

/// Makes the answer to a download from the bytes that should have been sent.
pub type Spoil = Arc<dyn Fn(Bytes) -> anyhow::Result<Response> + Send + Sync>;

/// The faults in force at one place, by name. The newest counts.
pub struct Switch<T>(Arc<Mutex<Vec<(String, T)>>>);

impl<T: Clone + Send + 'static> Switch<T> {
    /// Returns what turns it off again.
    pub fn turn_on(&self, fault: String, setting: T) -> impl FnOnce() + Send + use<T> {
        self.0.lock().push((fault.clone(), setting));
        let faults = self.0.clone();
        move || faults.lock().retain(|(name, _)| *name != fault)
    }

    pub fn current(&self) -> Option<(String, T)> {
        self.0.lock().last().cloned()
    }
}

impl<T> Clone for Switch<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Switch<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}
