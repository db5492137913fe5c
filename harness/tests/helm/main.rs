//! Rehearsals with helm-controller. `FLUXQUAKE_HELM` says which, as `--helm` does, and `FLUXQUAKE_OLD_HELM` which one
//! with Helm 3.
#![allow(clippy::unwrap_used)]

mod as_written;
#[expect(dead_code, reason = "the other real runs use the rest")]
#[path = "../lab/bench.rs"]
mod bench;
#[expect(dead_code, reason = "the other rehearsals use the rest")]
#[path = "../lab/rehearse/fleet.rs"]
mod fleet;
#[expect(dead_code, reason = "the other rehearsals use the rest")]
#[path = "../lab/rehearse/host.rs"]
mod host;
mod local;
#[path = "../lab/rehearse/registry.rs"]
mod registry;
mod remote;

use self::bench::Report;
use self::fleet::Fleet;

fn rehearse(fleet: &Fleet, more: &[&str]) -> Report {
    fleet.rehearse(&[&["--helm", &std::env::var("FLUXQUAKE_HELM").unwrap_or("v1.5.5".into())], more].concat())
}

fn rehearse_on_helm_3(fleet: &Fleet) -> Report {
    fleet.rehearse(&["--helm", &std::env::var("FLUXQUAKE_OLD_HELM").unwrap_or("v1.4.5".into())])
}
