//! The objects that the real cluster loses along with those that the lab has lost.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::flux;
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Action, Cause, Changed, Doubt, Fact, HarmKind};
use crate::model::snapshot::{Live, Setter, Snapshot};
use crate::rehearse::facts::Data;
use crate::rehearse::judge::chain;
use crate::rehearse::judge::findings::Findings;
use crate::rehearse::judge::unplayed::Unplayed;
use crate::rehearse::judge::view::View;
use crate::rehearse::plan::kinds;

/// Kubernetes puts these into every namespace.
const BUILT_IN: [(Kind, &str); 2] = [(Kind::CONFIG_MAP, "kube-root-ca.crt"), (Kind::SERVICE_ACCOUNT, "default")];

#[derive(Clone)]
struct Doom {
    /// The object that the lab has lost.
    root: ObjectId,
    link: Cause,
}

pub fn find(snapshot: &Snapshot, view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    let doomed = doomed(snapshot, view, unplayed, findings);
    let needed: HashSet<_> = snapshot.objects.iter().flat_map(|live| &live.needs).collect();
    for (id, Doom { root, link }) in &doomed {
        let Some((live, first)) = snapshot.object(id).zip(findings.changes.get(root).cloned()) else { continue };
        let is_a_link = |cause: &&Cause| {
            !matches!(cause, Cause::StillDeclared { .. } | Cause::Protected { .. } | Cause::OwnsPvc { .. })
        };
        let links = first.causes.iter().take_while(is_a_link).map(|link| link.clone().naming(root));
        let links = links.filter(|link| !matches!(link, Cause::OperatorErases { .. } | Cause::Uninstalled));
        let applier = live.applied_by.clone().filter(|id| matches!(link, Cause::AppliedBy { .. }) && id != root);
        let links = links.chain(applier.map(|id| Cause::Deleted { target: Some(id) }));
        let mut change =
            Changed { causes: links.chain([link.clone()]).collect(), ..Changed::new(id.clone(), Action::Delete) };
        let doubt = weigh(live, &mut change, snapshot, view, findings);
        weigh_for_flux(&mut change, view);
        // Owned objects, such as an operator's pods, are recreated from their owners, which the report already lists.
        let is_noise =
            !live.owned_by.is_empty() || BUILT_IN.iter().any(|(kind, name)| id.is(*kind) && id.name == *name);
        let is_always_told =
            id.is(Kind::CLAIM) || id.is(Kind::NAMESPACE) || flux::is_reconciled(id) || needed.contains(id);
        if is_noise && !is_always_told && change.harm.is_empty() && doubt.is_none() {
            continue;
        }
        if !change.harm.is_empty() {
            change.fix = first.fix.clone().or_else(|| chain::fix_for(root, view));
        }
        if id.is(Kind::CLAIM) && matches!(link, Cause::OwnedBy { .. }) {
            findings.facts.insert(Fact::Owns { object: root.clone(), claim: id.clone() });
            if !change.harm.is_empty() && view.is_custom(root) {
                blame_the_owner(root, &change, findings);
            }
        }
        findings.add(change);
        doubt.into_iter().for_each(|doubt| findings.doubt(id, doubt));
    }
    let contents = doomed.iter().filter(|(id, doom)| doom.link == Cause::Cascade && findings.changes.contains_key(*id));
    let counts = contents.map(|(_, doom)| doom.root.clone()).counts();
    findings.facts.extend(counts.into_iter().map(|(object, objects)| Fact::Holds { object, objects }));
}

pub fn is_lost(change: &Changed) -> bool {
    matches!(change.action, Action::Delete | Action::Replace)
}

/// The lab's copy of an object from git lacks the owner reference, and so is still there.
fn weigh_for_flux(change: &mut Changed, view: &View) {
    if view.vital.contains(&change.object) {
        change.add_harm(HarmKind::FluxDown, Cause::Vital);
    } else if let Some(owner) = view.tracked.head.get(&change.object).and_then(|owners| owners.first()) {
        change.add_harm(HarmKind::WrongDelete, Cause::StillDeclared { owner: owner.clone() });
    }
}

/// Returns the objects that the real cluster would lose, except those that the lab has lost itself.
fn doomed(snapshot: &Snapshot, view: &View, unplayed: &Unplayed, findings: &Findings) -> BTreeMap<ObjectId, Doom> {
    let lost = findings.changes.values().filter(|change| is_lost(change));
    let mut roots: HashMap<_, _> = lost.map(|change| (&change.object, &change.object)).collect();
    let definitions = view.written.base.of(Kind::CRD).filter_map(|crd| Some((kinds::defined_by(crd)?, crd.id())));
    let definitions: HashMap<_, _> = definitions.filter(|(_, crd)| roots.contains_key(crd)).collect();
    let mut doomed = BTreeMap::new();
    // Each pass follows the owners one step further down.
    while !roots.is_empty() {
        let is_gone = |id: &ObjectId| roots.get(id).copied();
        let doom_of = |live: &Live| {
            let namespace = is_gone(&Kind::NAMESPACE.id("", &live.id.namespace));
            if let Some(root) = namespace.or_else(|| is_gone(definitions.get(&kinds::kind_of(&live.id))?)) {
                return Some((root, Cause::Cascade));
            }
            if live.owned_by.iter().all(|owner| is_gone(owner).is_some() || may_be_gone_already(owner, snapshot, view))
                && let Some(root) = live.owned_by.iter().find_map(is_gone)
            {
                return Some((root, Cause::OwnedBy { owner: root.clone() }));
            }
            // If the lab played and lost this Kustomization or HelmRelease, the lab has already shown what it deletes.
            let applier = live.applied_by.as_ref().filter(|id| unplayed.contains_key(id) || !view.is_lost(id))?;
            let root = is_gone(applier)
                .filter(|_| !is_protected_from(applier, live) && deletes_its_objects(applier, snapshot))?;
            Some((root, Cause::AppliedBy { owner: applier.clone() }))
        };
        let alive = snapshot.objects.iter().filter(|live| !roots.contains_key(&live.id));
        let more = alive.filter_map(|live| Some((&live.id, doom_of(live)?))).collect_vec();
        if more.is_empty() {
            break;
        }
        for (id, (root, link)) in more {
            roots.insert(id, root);
            doomed.insert(id.clone(), Doom { root: root.clone(), link });
        }
    }
    doomed
}

/// A commit since the snapshot may have removed the object or its owner. An object that the snapshot could not read may
/// be gone too.
fn may_be_gone_already(id: &ObjectId, snapshot: &Snapshot, view: &View) -> bool {
    let is_removed = |above: &ObjectId| view.live.base.get(above).is_none();
    let applied = snapshot.lineage(id).find(|above| snapshot.object(above).is_some_and(|it| it.applied_by.is_some()));
    snapshot.object(id).is_none() || (!view.facts.is_current_for(id) && applied.is_some_and(is_removed))
}

fn is_protected_from(applier: &ObjectId, live: &Live) -> bool {
    let is_for_it = |key: &str| key.starts_with("helm.sh/") == applier.is(Kind::HELM_RELEASE);
    live.protections.iter().any(|(key, setter)| is_for_it(key) && *setter != Setter::Kubectl)
}

fn deletes_its_objects(id: &ObjectId, snapshot: &Snapshot) -> bool {
    let Some(owner) = snapshot.owner(id).filter(|owner| owner.suspended.is_none()) else { return false };
    match owner.spec.get("deletionPolicy").and_then(|policy| policy.as_str()) {
        Some("Orphan") => false,
        Some("Delete" | "WaitForTermination") => true,
        _ => id.is(Kind::HELM_RELEASE) || owner.spec.get("prune") == Some(&true.into()),
    }
}

/// Adds the harm of deleting the object. Only its name is known, so a rule that depends on its fields gives a doubt.
fn weigh(
    live: &Live,
    change: &mut Changed,
    snapshot: &Snapshot,
    view: &View,
    findings: &mut Findings,
) -> Option<Doubt> {
    let id = &live.id;
    if id.is(Kind::CLAIM) {
        let volume = snapshot.volume_of(id);
        // A PVC that is not bound yet may be bound by the time of the merge.
        if !volume.is_some_and(|volume| volume.is_retained()) {
            change.add_harm(HarmKind::DataLoss, Cause::VolumeErased { guessed: volume.is_none() });
        }
        findings
            .facts
            .extend(volume.map(|it| Fact::ReclaimPolicy { object: id.clone(), policy: it.reclaim_policy.clone() }));
    } else if id.is(Kind::VOLUME) && !snapshot.volume(&id.name).is_some_and(|volume| volume.is_retained()) {
        change.add_harm(HarmKind::DataLoss, Cause::VolumeErased { guessed: false });
    } else if id.is(Kind::HELM_RELEASE) && deletes_its_objects(id, snapshot) {
        change.add_harm(HarmKind::Uninstall, Cause::Uninstalled);
    } else if id.is(Kind::CRD) || (snapshot.crd(id).is_some() && !flux::is_reconciled(id)) {
        match view.facts.on_deletion_of_any(id).filter(|_| !id.is(Kind::CRD)) {
            Some(Data::Erased(data)) => {
                change.add_harm(HarmKind::DataLoss, Cause::OperatorErases { data: data.into() })
            }
            Some(Data::None | Data::Kept) => {}
            None if id.is(Kind::CRD) => return Some(Doubt::UnknownContents { filled_by: None }),
            None => return Some(Doubt::UnknownKind),
        }
    }
    None
}

/// Reports the data loss on the custom resource too, since the user deleted that resource and may never have heard of
/// the PVC.
fn blame_the_owner(owner: &ObjectId, claim: &Changed, findings: &mut Findings) {
    findings.unrehearsed.retain(|doubt| !(doubt.object == *owner && doubt.doubt == Doubt::UnknownKind));
    findings.harm(owner, HarmKind::DataLoss, Cause::OwnsPvc { claim: claim.object.clone() });
    if let Some(change) = findings.changes.get_mut(owner) {
        change.fix = claim.fix.clone();
    }
}
