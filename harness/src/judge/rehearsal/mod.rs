//! Says what became of each object between the base and the head of a rehearsal, and which of that is harm.
//!
//! Here the commit is under test and Flux is not, so what the head declares is taken from Flux's own inventories.

mod chain;
mod helm;
mod marks;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

pub use self::marks::{ENCRYPTED, ORIGINAL, STAND_IN, is_erased_with_its_claim, is_stand_in, original};
use super::deletions::{self, Deletion};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, HealthChecks, Owner, Ownership};
use crate::model::history::{History, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Action, Changed, HarmKind, Order};

/// One play from the base to the head.
pub struct Play<'a> {
    pub history: &'a History,
    pub base: &'a World,
    pub head: &'a World,
    /// Where in the history the head was committed.
    pub began: usize,
    /// Where the last round of reconciles began, in which every Kustomization has its new spec.
    pub closing: usize,
    /// Flux is down without any one of these.
    pub vital: &'a BTreeSet<ObjectId>,
    pub holds_data: &'a dyn Fn(&ObjectId) -> bool,
    /// The Kustomizations that fail at the head for what the lab lacks.
    pub excused: &'a BTreeSet<ObjectId>,
}

struct Judge<'a> {
    play: &'a Play<'a>,
    /// By the UID of what was deleted.
    deletions: HashMap<String, Deletion<'a>>,
    tracked_at_base: BTreeMap<ObjectId, ObjectId>,
    tracked_at_head: BTreeMap<ObjectId, ObjectId>,
    /// What Flux tried to apply in the last round, and for whom. An apply that fails leaves no inventory.
    attempted: HashMap<&'a ObjectId, &'a ObjectId>,
    applied: HashSet<&'a ObjectId>,
    is_flux_down: bool,
}

pub fn changes(play: &Play) -> Vec<Changed> {
    let since = |first: usize| play.history.requests().filter(move |(index, _)| *index >= first).map(|(_, it)| it);
    let dry_runs = since(play.closing).filter(|request| request.verb == Verb::DryRun);
    let deletions = deletions::all(play.history).into_iter().filter(|deletion| deletion.index >= play.began);
    let judge = Judge {
        play,
        deletions: deletions.map(|deletion| (deletion.object.uid().into(), deletion)).collect(),
        tracked_at_base: tracked(play.base),
        tracked_at_head: tracked(play.head),
        attempted: dry_runs.filter_map(|request| Some((&request.object, request.owner.as_ref()?))).collect(),
        applied: since(play.began).filter(|it| it.verb == Verb::Apply && it.succeeded()).map(|it| &it.object).collect(),
        is_flux_down: play.vital.iter().any(|id| is_lost(id, play.base, play.head)),
    };
    let ids: BTreeSet<_> = play.base.all().chain(play.head.all()).map(Object::id).collect();
    ids.into_iter().filter_map(|id| judge.change_of(id)).collect()
}

/// Harm that only one of the orders does is a race.
pub fn merge(parents_first: Vec<Changed>, children_first: Option<Vec<Changed>>) -> Vec<Changed> {
    let Some(children_first) = children_first else { return parents_first };
    let in_race = |change: Changed, order| Changed { race: Some(order).filter(|_| !change.harm.is_empty()), ..change };
    let pairs = parents_first.into_iter().merge_join_by(children_first, |a, b| a.object.cmp(&b.object));
    let graver = pairs.map(|pair| match pair.left_and_right() {
        (Some(first), Some(second)) if first.harm == second.harm => Some(first),
        (Some(first), Some(second)) if gravity(&second) < gravity(&first) => {
            Some(in_race(second, Order::ChildrenFirst))
        }
        (Some(first), _) => Some(in_race(first, Order::ParentsFirst)),
        (None, second) => second.filter(|it| !it.harm.is_empty()).map(|it| in_race(it, Order::ChildrenFirst)),
    });
    graver.flatten().collect()
}

/// The gravest is the least.
pub fn gravity(change: &Changed) -> impl Ord + use<> {
    (change.harm.is_empty(), change.harm.first().copied(), usize::MAX - change.harm.len(), change.action)
}

/// Whether the object that was live at the base has been deleted, even if another has its name by now.
pub fn is_lost(id: &ObjectId, base: &World, head: &World) -> bool {
    let lives_on = |before: &Object| head.get(id).is_some_and(|it| it.uid() == before.uid() && !it.is_terminating());
    base.get(id).is_some_and(|before| !lives_on(before))
}

/// Each object in an inventory, with the owner of that inventory.
fn tracked(world: &World) -> BTreeMap<ObjectId, ObjectId> {
    let live = flux::owners(world).filter(|owner| !owner.is_terminating());
    live.flat_map(|owner| owner.tracked(world).into_iter().map(move |id| (id, owner.id()))).collect()
}

impl Judge<'_> {
    fn change_of(&self, id: ObjectId) -> Option<Changed> {
        let Play { base, head, .. } = self.play;
        let [before, after] = [base, head].map(|world| world.get(&id).filter(|object| self.is_of_interest(object)));
        let mut change = match (before, after) {
            (None, None) => return None,
            (Some(before), _) if is_lost(&id, base, head) => self.deleted(before),
            (Some(before), _) if self.is_dropped(&id) => self.dropped(before),
            (Some(before), Some(after)) => self.updated(before, after),
            (Some(_), None) => return None,
            (None, Some(_)) => Changed::new(id.clone(), Action::Create),
        };
        if let Some(why) = after.and_then(|after| self.breakage(before, after)) {
            change.harm.insert(HarmKind::Breaks);
            change.chain.push(why);
        }
        let is_unchanged = change.action == Action::Update && !before.zip(after).is_some_and(|it| self.differs(it));
        (!is_unchanged || !change.harm.is_empty()).then_some(change)
    }

    /// What git gave the cluster, and what holds data. The rest is Kubernetes's own, or a stand-in.
    fn is_of_interest(&self, object: &Object) -> bool {
        let id = object.id();
        flux::owner_of(object).is_some() || id.is(Kind::CLAIM) || flux::is_owner(&id) || self.play.vital.contains(&id)
    }

    fn deleted(&self, before: &Object) -> Changed {
        let (id, Play { head, vital, holds_data, .. }) = (before.id(), self.play);
        let successor = head.get(&id).filter(|it| it.uid() != before.uid());
        let mut change = Changed::new(id.clone(), if successor.is_some() { Action::Replace } else { Action::Delete });
        let deletion = self.deletions.get(before.uid());
        let by_flux = deletion.filter(|deletion| deletion.by_flux().is_some());
        change.chain = by_flux.map(|deletion| chain::to(deletion, self.play)).unwrap_or_default();
        if by_flux.is_none() && id.is(Kind::CLAIM) {
            change.chain.push("its StatefulSet was scaled down, and deletes the claims of pods that it drops".into());
        }

        let volume = Kind::VOLUME.id("", before.text("/spec/volumeName"));
        let is_erased = id.is(Kind::CLAIM) && is_lost(&volume, self.play.base, head) && erases(self.play.base, &volume);
        let consequences = [
            (HarmKind::DataLoss, is_erased.then(|| "the volume was erased".into())),
            (HarmKind::DataLoss, holds_data(&id).then(|| "git cannot restore the data behind it".into())),
            (HarmKind::FluxDown, vital.contains(&id).then(|| "Flux cannot go on without it".into())),
            (HarmKind::Uninstall, helm::uninstall_by_deletion(deletion.map_or(before, |it| &it.object))),
            (HarmKind::WrongDelete, by_flux.and_then(|deletion| self.wrong_of(deletion))),
        ];
        for (harm, words) in consequences.into_iter().filter_map(|(harm, words)| Some((harm, words?))) {
            change.harm.insert(harm);
            change.chain.push(words);
        }
        change.defence = by_flux.filter(|_| !change.harm.is_empty()).and_then(|it| chain::defence(it, self.play));
        change
    }

    /// Why the object should not have been deleted.
    fn wrong_of(&self, deletion: &Deletion) -> Option<String> {
        let (id, order) = (deletion.object.id(), deletion.order.by_flux.as_ref()?);
        if let Some(policy) = order.rules.protection(&deletion.object) {
            return Some(format!("it has `{policy}`"));
        }
        // `force` asks for just this.
        if order.replacing.is_some() && !deletion.is_cascade() {
            return None;
        }
        // Once Flux is down, the inventories are still those of the base.
        let declarer = self.tracked_at_head.get(&id).or(self.attempted.get(&id).copied());
        let declared =
            declarer.filter(|_| !self.is_flux_down).map(|owner| format!("the head still declares it in {owner}"));
        let deleter = order.deleter.as_ref().and_then(|deleter| Owner::find(deleter, self.play.head));
        let sparing = deleter.filter(|owner| order.after.is_none() && !owner.prunes() && order.replacing.is_none());
        declared.or(sparing.map(|owner| format!("the head turns `prune` off in {}", owner.id())))
    }

    fn is_dropped(&self, id: &ObjectId) -> bool {
        self.tracked_at_base.contains_key(id) && !self.tracked_at_head.contains_key(id) && !self.is_flux_down
    }

    fn dropped(&self, before: &Object) -> Changed {
        let (id, Play { base, head, history, .. }) = (before.id(), self.play);
        let owner = &self.tracked_at_base[&id];
        let uid = base.get(owner).map(Object::uid);
        let last = history.changes().rev().map(|(.., object)| object).find(|object| Some(object.uid()) == uid);
        let is_gone = is_lost(owner, base, head);
        let last = last.and_then(Owner::of);
        let protection = last.zip(head.get(&id)).and_then(|(owner, live)| owner.rules.protection(live));
        let prunes = |it: Owner| if is_gone { it.prunes_when_deleted() } else { it.prunes() };
        let choice = protection.map(|policy| format!("it stays, since it has `{policy}`"));
        let choice = choice.or((!last.is_some_and(prunes)).then(|| format!("it stays, since {owner} does not prune")));

        let mut change = Changed::new(id, Action::Orphan);
        change.chain.push(if is_gone { format!("{owner} was deleted") } else { format!("it left {owner}") });
        // A deletion that is stuck is reported itself, and may yet take this along.
        if choice.is_none() && head.get(owner).is_none_or(|it| !it.is_terminating()) {
            change.harm.insert(HarmKind::Orphan);
        }
        let excuse = chain::last_error(owner, self.play).filter(|_| is_gone && choice.is_none());
        change.chain.extend(excuse.map(|error| format!("Flux said: {error}")));
        change.chain.push(choice.unwrap_or("Flux did not delete it, and nothing tracks it".into()));
        change
    }

    fn updated(&self, before: &Object, after: &Object) -> Changed {
        let mut change = Changed::new(after.id(), Action::Update);
        if let Some(why) = helm::uninstall_by_change([(before, self.play.base), (after, self.play.head)]) {
            change.harm.insert(HarmKind::Uninstall);
            change.chain.push(why);
        }
        change
    }

    fn differs(&self, (before, after): (&Object, &Object)) -> bool {
        let content = |object: &Object| {
            let fields = object.as_object().into_iter().flatten();
            let fields = fields.filter(|(name, _)| !["metadata", "status"].contains(&name.as_str()));
            let metadata = ["labels", "annotations"].map(|name| &object["metadata"][name]);
            fields.map(|(_, value)| value).chain(metadata).cloned().collect::<Value>()
        };
        // The lab changes what it has adapted, so only the original tells.
        match before.annotation(ORIGINAL) {
            Some(original) => after.annotation(ORIGINAL) != Some(original),
            None => self.applied.contains(&after.id()) && content(before) != content(after),
        }
    }

    /// With Flux down, all else is broken too and need not be listed.
    fn breakage(&self, before: Option<&Object>, after: &Object) -> Option<String> {
        if self.is_flux_down || self.play.excused.contains(&after.id()) {
            return None;
        }
        let is_encrypted = |it: &Object| it.annotation(ENCRYPTED).is_some();
        if let Some(owner) = flux::owner_of(after).filter(|_| is_encrypted(after) && !before.is_some_and(is_encrypted))
        {
            return Some(format!(
                "{owner} has no `decryption`, so Flux writes the ciphertext into it, or fails on that"
            ));
        }
        let owner = Owner::of(after)?;
        let last_error = || chain::last_error(&owner.id(), self.play).unwrap_or("Flux gives no reason");
        if owner.awaits_finalizing() {
            return Some(format!("its deletion never finishes: {}", last_error()));
        }
        if owner.is_suspended() || owner.is_terminating() || before.is_some_and(|it| !it.holds("Ready")) {
            return None;
        }
        // After a remedy, the Ready condition of a HelmRelease is about that, and not about what failed.
        let failed_release = owner.condition("Released").filter(|it| it.status == "False" && !owner.holds("Ready"));
        match failed_release.or(owner.condition("Ready")) {
            Some(ready) if ready.status == "True" => self.missing_health(owner),
            Some(ready) => Some(format!("{}: {}", ready.reason, ready.message.trim())),
            None => Some(last_error().into()),
        }
    }

    /// The lab takes health checks out, since nothing runs in it. One whose object has gone can never pass.
    fn missing_health(&self, owner: Owner) -> Option<String> {
        let HealthChecks::Listed(listed) = Kustomizations.health_checks(&original(&owner)) else { return None };
        let is_gone = |id: &&ObjectId| self.play.base.get(id).is_some() && self.play.head.get(id).is_none();
        listed.iter().find(is_gone).map(|id| format!("it checks the health of {id}, which is gone"))
    }
}

fn erases(base: &World, volume: &ObjectId) -> bool {
    base.get(volume).is_some_and(marks::is_erased_with_its_claim)
}
