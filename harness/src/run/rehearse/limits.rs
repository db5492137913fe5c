//! What could not be rehearsed, and whether the change reaches it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::adapter::SERVED;
use super::checkout::Sides;
use super::checkout::settings::{self, MADE_UP};
use super::converge::message;
use super::subject::{Served, Subject};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, Owner, Ownership};
use crate::judge::rehearsal::{ORIGINAL, is_lost, original};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Unrehearsed;
use crate::model::text::some_of;

/// Their controllers make further objects, and the lab does not have them.
const GENERATORS: [&str; 3] = ["ResourceSet", "ResourceSetInputProvider", "FluxInstance"];
/// How Flux says that a path or a manifest is wrong.
const MISTAKES: [&str; 5] =
    ["path not found", "(Invalid)", "failed to create typed patch object", "namespace not specified", "is invalid:"];

/// Why the lab cannot give a Kustomization its files or its cluster.
pub fn out_of_reach(owner: Owner, world: &World) -> Option<String> {
    if Kustomizations.is_remote(&original(&owner)) {
        return Some("it applies to another cluster".into());
    }
    let id = owner.source();
    if id.is(Kind::HELM_CHART)
        && world.get(&id).is_some_and(|chart| message(chart).contains("failed to add local dependency"))
    {
        return Some(
            "its chart has a dependency that would have to be fetched. Put that into its `charts` folder".into(),
        );
    }
    let is_served = |it: &Object| it.label(SERVED).is_some();
    let Some(source) = world.get(&id) else {
        return id.is(Kind::EXTERNAL_ARTIFACT).then(|| format!("nothing in the lab makes {id}. Pass --map {id}=DIR"));
    };
    let included = source.items("/spec/include").iter().filter_map(|it| it["repository"]["name"].as_str());
    let included = included.filter_map(|name| world.get(&Kind::GIT_REPOSITORY.id(&id.namespace, name)));
    let remote = [source].into_iter().chain(included).find(|it| !is_served(it))?.id();
    Some(format!("{remote} is another repository, or another ref of this one. Pass --map {remote}=DIR"))
}

pub fn fails_on_a_stand_in(owner: Owner) -> bool {
    message(&owner).contains(MADE_UP)
}

/// Whether it fails on any cluster, and not for something that only the lab lacks.
pub fn is_broken_in_git(owner: Owner) -> bool {
    let Some(ready) = owner.condition("Ready").filter(|it| it.status == "False") else { return false };
    let is_mistake = match ready.reason {
        "BuildFailed" => !ready.message.contains("post build"),
        _ => MISTAKES.iter().any(|sign| ready.message.contains(sign)),
    };
    is_mistake && !fails_on_a_stand_in(owner)
}

/// The repository in which a Kustomization's path is.
pub fn served_to<'s>(owner: Owner, world: &World, subject: &'s Subject) -> Option<&'s Served> {
    subject.repositories.get(world.get(&owner.source())?.label(SERVED)?)
}

pub fn reads_a_changed_file(owner: Owner, world: &World, subject: &Subject) -> bool {
    served_to(owner, world, subject).is_some_and(|served| {
        served.files.both().iter().any(|side| !side.reach(&owner).files.is_disjoint(&served.changed))
    })
}

/// Whether the object, as git has it, is not the same on both sides.
pub fn differs(id: &ObjectId, worlds: &Sides<&World>) -> bool {
    let content = |world: &&World| {
        let object = world.get(id)?;
        Some(object.annotation(ORIGINAL).map_or_else(|| format!("{}{}", object["spec"], object["data"]), String::from))
    };
    content(&worlds.base) != content(&worlds.head) || is_lost(id, worlds.base, worlds.head)
}

/// With the Kustomizations whose failure at the head is not the commit's fault.
/// `traced` are those that fail at the base, and hold what an earlier commit gave them.
pub fn unrehearsed(
    worlds: &Sides<&World>,
    subject: &Subject,
    traced: &BTreeSet<ObjectId>,
) -> (Vec<Unrehearsed>, BTreeSet<ObjectId>) {
    let fails_for_the_lab = |it: Owner| !it.holds("Ready") && !is_broken_in_git(it);
    let is_known =
        |it: &Owner| traced.contains(&it.id()) && !Owner::find(&it.id(), worlds.head).is_some_and(fails_for_the_lab);
    let unknown = flux::owners(worlds.base).filter(|it| !is_known(it));
    let at_base = unknown.filter_map(|it| Some((it, worlds.base, at_base(it, worlds.base, subject)?)));
    let at_head =
        flux::owners(worlds.head).filter_map(|it| Some((it, worlds.head, at_head(it, worlds.head, subject)?)));
    let at_head = at_head.collect_vec();
    let excused = at_head.iter().map(|(owner, ..)| owner.id()).collect();
    let owners = at_base.chain(at_head).unique_by(|(owner, ..)| owner.id()).map(|(owner, world, why)| {
        // What it would have applied is missing too, and with it the Kustomizations among that.
        let reads_below = |served: &Served| {
            let reach = |side| super::checkout::snapshot::Snapshot::reach_below(side, [owner.object]).files;
            served.files.both().into_iter().any(|side| !reach(side).is_disjoint(&served.changed))
        };
        let inputs = [owner.id(), owner.source()].into_iter().chain(owner.value_holders());
        let reached = inputs.into_iter().any(|id| differs(&id, worlds))
            || served_to(owner, world, subject).is_some_and(|it| {
                if owner.holds("Ready") || owner.is(Kind::HELM_RELEASE) {
                    reads_a_changed_file(owner, world, subject)
                } else {
                    reads_below(it)
                }
            });
        Unrehearsed { object: owner.id(), why, reached }
    });

    let objects = || worlds.base.all().chain(worlds.head.all());
    let generators = objects().filter(|it| GENERATORS.contains(&it.text("/kind"))).map(Object::id).unique().map(|id| {
        Unrehearsed { reached: differs(&id, worlds), object: id, why: "the lab does not have its controller".into() }
    });
    let stuck = worlds.head.all().filter(|it| it.is_terminating() && !it.awaits_finalizing()).filter_map(|object| {
        let finalizer = object.finalizers().next()?;
        let why = format!("its deletion waits for the finalizer {finalizer}, whose controller the lab does not have");
        Some(Unrehearsed { object: object.id(), why, reached: true })
    });
    (owners.chain(generators).chain(stuck).collect(), excused)
}

/// The deleted owners whose finalizers would destroy data, had Flux not gone down first.
pub fn left_to_finalize(head: &World, subject: &Subject) -> Vec<Unrehearsed> {
    let holds_data =
        |it: &&Object| it.is(Kind::CLAIM) || it["kind"] == "HelmRelease" || subject.settings.holds_data(&it.id());
    let describe = |owner: Owner| {
        let data = doomed_with(owner, head).into_iter().filter(holds_data).map(|it| it.id().to_string()).collect_vec();
        let why = format!("it has been deleted, and as soon as Flux runs its finalizer deletes {}", some_of(&data));
        (!data.is_empty()).then(|| Unrehearsed { object: owner.id(), why, reached: true })
    };
    flux::owners(head).filter(|it| it.awaits_finalizing()).filter_map(describe).collect()
}

/// The owner itself, what it deletes, and what goes with that.
fn doomed_with<'w>(owner: Owner<'w>, world: &'w World) -> Vec<&'w Object> {
    let (mut doomed, mut seen, mut followed) = (vec![owner.object], BTreeSet::from([owner.id()]), 0);
    while let Some(&object) = doomed.get(followed) {
        followed += 1;
        let pruned = Owner::of(object).filter(|it| it.prunes_when_deleted()).into_iter().flat_map(|owner| {
            let live = owner.inventory().into_iter().filter_map(|id| world.get(&id));
            live.filter(move |it| owner.rules.protection(it).is_none())
        });
        let next = pruned.chain(world.all().filter(|it| object.contains(it)));
        doomed.extend(next.filter(|it| !it.is_terminating() && seen.insert(it.id())));
    }
    doomed
}

fn at_base(owner: Owner, world: &World, subject: &Subject) -> Option<String> {
    out_of_reach(owner, world).or_else(|| trimmed(owner, world, subject)).or_else(|| {
        let remedy =
            format!("If the real cluster runs it, say what it has in {}; if not, pass another --base", settings::FILE);
        (!owner.holds("Ready")).then(|| format!("it fails at the base already: {}. {remedy}", message(&owner)))
    })
}

fn at_head(owner: Owner, world: &World, subject: &Subject) -> Option<String> {
    out_of_reach(owner, world).or_else(|| trimmed(owner, world, subject)).or_else(|| {
        let why = format!("it fails on a made-up value: {}. Give the real one in {}", message(&owner), settings::FILE);
        (!owner.holds("Ready") && fails_on_a_stand_in(owner)).then_some(why)
    })
}

fn trimmed(owner: Owner, world: &World, subject: &Subject) -> Option<String> {
    let served = served_to(owner, world, subject).filter(|it| !it.trimmed.is_empty())?;
    let files = served.files.both().into_iter().flat_map(|side| side.reach(&owner).files);
    let dropped = files.filter_map(|file| served.trimmed.get(&file)).flatten().unique().collect_vec();
    (!dropped.is_empty()).then(|| format!("it was built without {}, which would have to be fetched", some_of(&dropped)))
}
