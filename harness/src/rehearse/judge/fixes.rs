//! What would prevent the harms that no delete by Flux has caused. `chain` has the fixes for those that one has.

use super::findings::Findings;
use super::rights;
use super::view::View;
use crate::flux;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Cause, Changed, Fix};
use crate::rehearse::plan::reach::path_of;

pub fn add(view: &View, findings: &mut Findings) {
    for change in findings.changes.values_mut().filter(|change| !change.harm.is_empty() && change.fix.is_none()) {
        change.fix = fix_for(change, view);
    }
}

fn fix_for(change: &Changed, view: &View) -> Option<Fix> {
    let id = &change.object;
    match change.causes.first()? {
        Cause::ScaledDown => Some(Fix::RetainWhenScaled { set: stateful_set_of(id, view)? }),
        Cause::NotReady { message, .. } if message.contains("path not found") => {
            let root = view.written.head.get(id).filter(|_| view.play.roots.contains(id))?;
            Some(Fix::MoveInSteps { root: id.clone(), from: path_of(root) })
        }
        Cause::NotReady { .. } | Cause::NeverFinalized { .. } | Cause::Lacks { .. } => keep_account_of(id, view),
        Cause::OwnerDeleted { owner } | Cause::Left { owner } => keep_account_of(owner, view),
        _ => None,
    }
}

fn stateful_set_of(claim: &ObjectId, view: &View) -> Option<ObjectId> {
    let (prefix, _ordinal) = claim.name.rsplit_once('-')?;
    let has_made_it = |set: &&Object| {
        let mut templates =
            set.items("/spec/volumeClaimTemplates").iter().filter_map(|it| it["metadata"]["name"].as_str());
        set.namespace() == claim.namespace && templates.any(|template| prefix == format!("{template}-{}", set.name()))
    };
    view.written.head.of(Kind::STATEFUL_SET).find(has_made_it).map(Object::id)
}

fn keep_account_of(id: &ObjectId, view: &View) -> Option<Fix> {
    let owner = view.written.head.get(id).or(view.written.base.get(id)).filter(|_| flux::is_owner(id))?;
    let account = rights::identity_of(owner, view)?;
    let is_taken_away = view.is_lost(&account) || rights::lost_by_account(&account, view).is_some();
    is_taken_away.then(|| Fix::KeepAccount { account, owner: id.clone() })
}
