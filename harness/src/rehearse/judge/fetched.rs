//! What fetching a source cannot show: how the real Flux logs in and verifies, and which version it holds.

use super::findings::Findings;
use super::view::View;
use crate::flux::{self, FluxObject};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Doubt, StandIn, StandInKind};
use crate::rehearse::boundary::fields;
use crate::rehearse::plan::address::plain_url;
use crate::rehearse::plan::{readers, standing};
use crate::rehearse::sides::Sides;

pub fn find(view: &View, findings: &mut Findings) {
    for owner in flux::owners(&view.written.base) {
        if may_hold_another_version(&owner, view) {
            findings.doubt(&owner.id(), Doubt::DependsOnPast);
        }
    }
    for owner in flux::owners(&view.written.head).filter(|owner| view.is_fetched_for(owner, &view.written.head)) {
        let id = owner.id();
        if view.readings(&id).head.is_some_and(|reading| reading.asks_for_another_version) {
            findings.doubt(&id, Doubt::DependsOnPast);
        }
        let verification =
            view.versions(&id).map(|version| version.and_then(|it| it.pointer("/spec/chart/spec/verify")));
        if verification.head.is_some() && verification.head != verification.base {
            findings.doubt(&id, Doubt::UntriedFields { fields: vec!["chart.spec.verify".into()] });
        }
        for source in super::unplayed::inputs_of(&owner, &view.written.head) {
            let Sides { base, head: Some(after) } = view.versions(&source) else { continue };
            if !Kind::FETCHED.iter().any(|kind| source.is(*kind)) {
                continue;
            }
            let mut fields = fields::untried_access(base, after);
            let is_new_address = base.is_none_or(|before| before["spec"]["url"] != after["spec"]["url"]);
            if is_new_address && lacks_a_login(after, view) {
                fields.push("secretRef".into());
            }
            if !fields.is_empty() {
                findings.doubt(&source, Doubt::UntriedFields { fields });
            } else if !after["spec"]["verify"].is_null() {
                findings.stand_ins.insert(StandIn::new(StandInKind::Signature, &source));
            }
        }
    }
}

/// The fetch may have worked without Flux's means: over HTTPS in place of SSH, or with `--registry-config`.
fn lacks_a_login(source: &Object, view: &View) -> bool {
    let logs_in = |source: &Object| {
        let spec = &source["spec"];
        !spec["secretRef"].is_null()
            || !spec["serviceAccountName"].is_null()
            || !["", "generic"].contains(&source.text("/spec/provider"))
    };
    let url = plain_url(source.text("/spec/url"));
    let mut others = Kind::FETCHED.iter().flat_map(|kind| view.written.base.of(*kind));
    let is_private = others.any(|other| logs_in(other) && plain_url(other.text("/spec/url")) == url);
    !logs_in(source) && (is_private || source.text("/spec/url").starts_with("ssh://"))
}

/// Those whose content the lab has served from a download.
pub fn sources(view: &View) -> Vec<ObjectId> {
    let sides = view.written.both().into_iter();
    let owners = sides.flat_map(|world| flux::owners(world).map(move |owner| (owner, world)));
    let supplied = owners.filter(|(owner, world)| view.is_fetched_for(owner, world));
    supplied.map(|(owner, world)| readers::source_of(&owner, world)).collect()
}

/// Whether the cluster may be at an earlier version, which was not fetched.
fn may_hold_another_version(owner: &Object, view: &View) -> bool {
    let id = owner.id();
    let is_other = view.readings(&id).base.is_some_and(|reading| reading.asks_for_another_version);
    if is_other || !view.record.unfetched_past.contains(&id) {
        return is_other;
    }
    let is_frozen = view.written.map(|world| standing::suspension_of(&id, world).is_some());
    let acts_again = if view.is_lost(&id) { !owner.is_suspended() } else { !is_frozen.head };
    // Flux packages a chart in git, with its dependencies, only when the chart's version changes.
    let may_lag = id.is(Kind::HELM_RELEASE) && view.changed_file_of(&id).is_some();
    may_lag || (is_frozen.base && acts_again)
}
