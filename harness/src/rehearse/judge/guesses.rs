//! Where a verdict would rest on something that the lab made up. That is neither a pass nor the user's fault.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::findings::Findings;
use super::view::View;
use crate::flux::{self, Owner};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Action, Cause, Changed, Doubt, StandInKind};
use crate::rehearse::facts::{Answer, made_up};
use crate::rehearse::marks::{self, CIPHERTEXT};
use crate::rehearse::plan::{standing, variables};
use crate::rehearse::record::Reading;
use crate::rehearse::sides::Sides;

pub fn find(view: &View, findings: &mut Findings) {
    // The remote base that the lab lacks may have the object. Its Kustomization has no verdict for that.
    findings.changes.retain(|_, change| match change.causes.first() {
        Some(Cause::Pruned { by: Some(owner), .. }) => {
            !view.readings(owner).head.is_some_and(|reading| reading.lacks_a_new_base)
        }
        _ => true,
    });
    let unfounded =
        findings.harmed().filter_map(|change| Some((change.object.clone(), doubt_about(change, findings, view)?)));
    for (id, doubt) in unfounded.collect_vec() {
        findings.turn_into_doubt(&id, doubt);
    }
    for owner in flux::owners(&view.written.head).filter(|owner| standing::is_at_work(owner)) {
        if let Some(doubt) = unknown_values(owner, view).or_else(|| new_optional_values(owner, view)) {
            findings.doubt(&owner.id(), doubt);
        }
    }
    for reading in view.play.readings.base.iter().filter(|reading| may_be_stuck_and_matters(reading, view)) {
        findings.doubt(&reading.reader, Doubt::UnsetVariables { names: reading.unset_variables.clone() });
    }
    let takes_any_value =
        |object: &Object| (object.is(Kind::SECRET) || object.is(Kind::CONFIG_MAP)) && object["immutable"] != true;
    for after in view.written.head.all().filter(|object| !takes_any_value(object)) {
        let before = view.written.base.get(&after.id());
        if before.is_some_and(|before| before.annotation(CIPHERTEXT) != after.annotation(CIPHERTEXT)) {
            findings.doubt(&after.id(), Doubt::EncryptedFields);
        }
    }
    for first in &view.play.ledger.first_uses {
        if view.facts.has_kind(&first.object) != Answer::Known(true) {
            findings.doubt(&first.object, Doubt::NewKind { api_version: first.api_version.clone() });
        }
    }
}

/// A strict Flux has been stuck since an unset variable came. It prunes nothing until that ends, and then all at once.
fn may_be_stuck_and_matters(at_base: &Reading, view: &View) -> bool {
    let owner = Owner::find(&at_base.reader, &view.written.base);
    let Some(owner) = owner.filter(|_| !at_base.unset_variables.is_empty()) else { return false };
    let is_lenient = view.play.ledger.stand_ins.iter().any(|stand_in| stand_in.kind == StandInKind::LenientVariables);
    let mut holders = owner.value_holders().into_iter().filter_map(|id| view.written.base.get(&id));
    let builds_on_a_guess = is_lenient || holders.any(|holder| variables::may_not_exist(holder, &owner));

    let at_head = view.readings(&at_base.reader).head.map_or(&[][..], |reading| &reading.unset_variables);
    let may_recover = at_base.unset_variables.iter().any(|name| !at_head.contains(name));
    builds_on_a_guess && (may_recover || owner.inventory().iter().any(|id| view.is_lost(id)))
}

/// Whether the message is about a made-up value that an object has gained or lost since the base.
pub fn rests_on_a_made_up_value(message: &str, view: &View) -> bool {
    let mut fields = BTreeMap::<_, Sides<Option<&BTreeSet<_>>>>::new();
    for entry in &view.play.ledger.made_up {
        let sides = fields.entry(&entry.object).or_default();
        sides.head = Some(&entry.fields);
        if entry.at < view.play.settled.base {
            sides.base = sides.head;
        }
    }
    let words: BTreeSet<_> = message.split(|letter: char| !letter.is_alphanumeric()).collect();
    let mut named = fields.into_iter().filter(|(id, _)| message.contains(&id.name)).peekable();
    if named.peek().is_none() {
        return made_up::is_in(message);
    }
    named.any(|(id, sides)| {
        let Sides { base, head } = sides.map(|fields| fields.cloned().unwrap_or_default());
        // An object whose name is made up is new to the lab, whatever it is to the real cluster.
        let mut changed = base.symmetric_difference(&head).filter(|(key, _)| key != "name" || made_up::is_in(&id.name));
        changed.any(|(key, value)| words.contains(key.as_str()) || (value.len() > 3 && message.contains(value)))
            || (made_up::is_in(message) && base != head)
    })
}

fn doubt_about(change: &Changed, findings: &Findings, view: &View) -> Option<Doubt> {
    let refusal = view
        .live
        .base
        .get(&change.object)
        .and_then(|before| view.deletion_of(before)?.order.by_flux.as_ref()?.replacing);
    if let Some(refused) = refusal {
        let message = format!("{}: {}", refused.object, refused.message.as_deref().unwrap_or_default());
        return rests_on_a_made_up_value(&message, view).then_some(Doubt::MadeUpValue { message });
    }
    // With the real value, the new object may be the one that was pruned.
    let Some(Cause::Pruned { target, .. }) = change.causes.first() else { return None };
    let pruned = target.as_ref().unwrap_or(&change.object);
    let has_made_up_name = |id: &ObjectId| made_up::is_in(&id.name) || made_up::is_in(&id.namespace);
    let owner = view.tracked.base.get(pruned);
    let mut created =
        findings.changes.values().filter(|other| other.action == Action::Create).map(|other| &other.object);
    let successor = created.find(|new| {
        let may_be_the_same = |old: &str, new: &str| old == new || made_up::is_in(old) != made_up::is_in(new);
        new.kind == pruned.kind
            && view.tracked.head.get(new) == owner
            && (has_made_up_name(new) || has_made_up_name(pruned))
            && may_be_the_same(&pruned.name, &new.name)
            && may_be_the_same(&pruned.namespace, &new.namespace)
    })?;
    Some(Doubt::MadeUpName { successor: successor.clone() })
}

/// Why the variables or the values that an owner got at the head may not be the real ones.
fn unknown_values(owner: Owner, view: &View) -> Option<Doubt> {
    let reading = view.readings(&owner.id()).head?;
    let holders = owner.value_holders();
    let holders = holders.iter().filter_map(|id| view.live.head.get(id)).collect_vec();
    if !reading.reencrypted_variables.is_empty() && holders.iter().any(|holder| is_reencrypted(holder, view)) {
        return Some(Doubt::EncryptedVariables { names: reading.reencrypted_variables.clone() });
    }
    if owner.is(Kind::HELM_RELEASE) && holders.iter().any(|holder| is_reencrypted(holder, view)) {
        return Some(Doubt::EncryptedFields);
    }

    let is_supplied = |name: &&String, by_git: bool| {
        holders.iter().any(|holder| marks::is_stand_in(holder) != by_git && !holder["data"][*name].is_null())
    };
    let made_up = reading.new_variables.iter().filter(|name| is_supplied(name, false) && !is_supplied(name, true));
    let names = made_up.cloned().collect_vec();
    if !names.is_empty() {
        return Some(Doubt::NewVariables { names });
    }
    let is_unknown = |holder: &&&Object| {
        let id = holder.id();
        let is_new = !view.live.base.get(&id).is_some_and(marks::is_stand_in);
        let mut makers = view.written.both().into_iter().filter_map(|world| standing::maker_of(&id, world));
        let maker_differs = makers.any(|maker| view.content_differs(&maker.id()));
        let mut keys = holder["data"].as_object().into_iter().flat_map(|data| data.keys());
        marks::is_stand_in(holder)
            && (is_new || maker_differs)
            && keys.any(|key| !view.record.given_variables.contains(key))
    };
    let needed = holders.iter().find(is_unknown)?.id();
    Some(match standing::maker_of(&needed, &view.written.base) {
        Some(maker) => Doubt::MakerChanges { maker: maker.id() },
        None => Doubt::NotInGit { needed },
    })
}

/// The lab plays without an optional ConfigMap or Secret that is not in git, but the real cluster may have it.
fn new_optional_values(owner: Owner, view: &View) -> Option<Doubt> {
    if view.snapshot().is_some() {
        return None;
    }
    let read_before = Owner::find(&owner.id(), &view.written.base)?.value_holders();
    let is_unseen = |id: &ObjectId| view.live.both().iter().all(|world| world.get(id).is_none());
    let needed = owner.value_holders().into_iter().find(|id| !read_before.contains(id) && is_unseen(id))?;
    let works_without = view.live.head.get(&owner.id()).is_some_and(|live| live.holds("Ready"));
    works_without.then_some(Doubt::NotInGit { needed })
}

/// Whether the ConfigMap or Secret changes, and comes from a Kustomization whose encrypted files do.
fn is_reencrypted(holder: &Object, view: &View) -> bool {
    let reading = flux::owner_of(holder).and_then(|owner| view.readings(&owner).head);
    view.content_differs(&holder.id()) && reading.is_none_or(|reading| reading.reads_changed_ciphertext)
}
