//! Lets `cargo xtask mutants` disable one fault, to see a scenario notice. A normal build leaves this file out.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;

pub fn unless_disabled<'a>(key: &str, fault: &'a dyn Fault) -> &'a dyn Fault {
    if std::env::var("FLUXQUAKE_DUD").is_ok_and(|disabled| disabled == key) { &Dud } else { fault }
}

/// Claims to fire, and does nothing.
struct Dud;

impl Fault for Dud {
    fn summary(&self) -> String {
        "a disabled fault".into()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        lab.journal().fire(&name);
        Box::pin(async { Ok(lift_by(|| ())) })
    }
}
