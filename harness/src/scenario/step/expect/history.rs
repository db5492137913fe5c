//! `history`: the revisions that Helm has stored for a release.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Complaint;
use crate::flux::helm::{Target, storage};
use crate::model::history::Cause;
use crate::model::object::{Object, World};

/// The status of one Helm revision.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[schemars(rename = "RevisionStatus")]
pub enum Status {
    Deployed,
    Superseded,
    Failed,
    Uninstalling,
    Uninstalled,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
}

pub fn check(wanted: &[Status], release: &Object, world: &World) -> Option<Complaint> {
    let stored = storage::revisions(&Target::of(release), world).into_iter().map(storage::status).join(", ");
    let (id, wanted) = (release.id(), wanted.iter().join(", "));
    let summary = format!("the revisions of {id} are [{stored}], not [{wanted}]");
    (stored != wanted).then(|| Complaint::new(Cause::WrongHistory, summary, &id))
}
