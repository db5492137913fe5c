//! One play, laid out for the questions that the judge asks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::flux::{self, Owner};
use crate::judge::deletions::{self, Deletion};
use crate::model::history::{ControllerChange, Event, Request};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::snapshot::Snapshot;
use crate::rehearse::boundary::files::{GRAFTED, SUBMODULE_FILE};
use crate::rehearse::facts::Facts;
use crate::rehearse::plan::{kinds, readers, standing};
use crate::rehearse::record::{ClusterRecord, Observation, Play, Reading};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds;

pub struct View<'a> {
    pub record: &'a ClusterRecord,
    pub play: &'a Play,
    pub facts: &'a Facts,
    pub live: Sides<World>,
    /// The same objects, as the user wrote them.
    pub written: Sides<World>,
    /// As written too, after each earlier commit.
    pub stages: Vec<World>,
    /// Each object in an inventory, with the owners of those inventories.
    pub tracked: Sides<BTreeMap<ObjectId, Vec<ObjectId>>>,
    pub vital: BTreeSet<ObjectId>,
    pub is_flux_down: bool,
    /// Those since the base, by the UID of what was deleted.
    deletions: HashMap<String, Deletion<'a>>,
    readings: Sides<HashMap<&'a ObjectId, &'a Reading>>,
    custom_kinds: BTreeSet<ObjectId>,
}

impl<'a> View<'a> {
    pub fn new(record: &'a ClusterRecord, play: &'a Play) -> Self {
        let mut live = play.settled.map(|position| worlds::live_at(play, *position));
        let mut written = worlds::both_as_written(live.as_ref(), &play.ledger.originals, play.settled);
        for sides in [&mut live, &mut written] {
            for unchanged in play.changed_by_chance.iter().filter_map(|id| sides.base.get(id)) {
                sides.head.insert(unchanged.clone());
            }
        }
        let written_at =
            |position| worlds::as_written(&worlds::live_at(play, position), &play.ledger.originals, position);
        let since_the_base =
            deletions::all(&play.history).into_iter().filter(|deletion| deletion.index >= play.settled.base);
        let vital = standing::vital(&play.roots, &live.base);
        Self {
            record,
            play,
            facts: &record.facts,
            written,
            stages: play.stages.iter().copied().map(written_at).collect(),
            tracked: live.map(tracked),
            is_flux_down: standing::is_flux_down(&vital, live.as_ref()),
            deletions: since_the_base.map(|deletion| (deletion.object.uid().into(), deletion)).collect(),
            readings: play.readings.map(|all| all.iter().map(|reading| (&reading.reader, reading)).collect()),
            custom_kinds: live
                .both()
                .into_iter()
                .flat_map(|world| world.of(Kind::CRD))
                .filter_map(kinds::defined_by)
                .collect(),
            vital,
            live,
        }
    }

    pub fn snapshot(&self) -> Option<(&'a Snapshot, &'a Observation)> {
        self.facts.snapshot.as_deref().zip(self.record.observation.as_ref())
    }

    pub fn is_lost(&self, id: &ObjectId) -> bool {
        worlds::is_lost(id, self.live.as_ref())
    }

    pub fn content_differs(&self, id: &ObjectId) -> bool {
        worlds::content_differs(id, self.written.as_ref())
    }

    /// The annotations of a ServiceAccount name its identity in a cloud.
    pub fn identity_differs(&self, id: &ObjectId) -> bool {
        let annotations = self.written.map(|world| world.get(id).map(|object| &object["metadata"]["annotations"]));
        id.is(Kind::SERVICE_ACCOUNT) && annotations.base != annotations.head
    }

    /// The object as written, on each side that has it.
    pub fn versions(&self, id: &ObjectId) -> Sides<Option<&Object>> {
        self.written.map(|world| world.get(id))
    }

    pub fn readings(&self, id: &ObjectId) -> Sides<Option<&'a Reading>> {
        self.readings.map(|all| all.get(id).copied())
    }

    /// Whether the owner or its source got fetched content.
    pub fn is_fetched_for(&self, owner: &Object, written: &World) -> bool {
        let fetched_for = &self.play.fetched_for;
        fetched_for.contains(&owner.id()) || fetched_for.contains(&readers::source_of(owner, written))
    }

    pub fn changed_file_of(&self, id: &ObjectId) -> Option<&'a String> {
        let Sides { base, head } = self.readings(id);
        let changed = head.into_iter().chain(base).flat_map(|reading| &reading.changed);
        // The user knows only the files that they have written.
        changed.min_by_key(|path| path.contains(GRAFTED) || path.ends_with(SUBMODULE_FILE))
    }

    pub fn deletion_of(&self, object: &Object) -> Option<&Deletion<'a>> {
        self.deletions.get(object.uid())
    }

    /// Whether it is of a kind that a CRD defines, and that is no owner of Flux's.
    pub fn is_custom(&self, id: &ObjectId) -> bool {
        self.custom_kinds.contains(&kinds::kind_of(id)) && !flux::is_owner(id)
    }

    pub fn requests_since(&self, first: usize) -> impl Iterator<Item = &'a Request> + use<'a> {
        self.play.history.requests().filter(move |(position, _)| *position >= first).map(|(_, request)| request)
    }

    /// The last version of the owner that had this id at the base, also if it has been deleted since.
    pub fn last_version_of(&self, id: &ObjectId) -> Option<Owner<'a>> {
        let uid = self.live.base.get(id)?.uid();
        Owner::of(self.play.history.changes().map(|(.., object)| object).rfind(|object| object.uid() == uid)?)
    }

    /// What Flux has logged last since the base, about an object whose status does not say.
    pub fn last_error(&self, id: &ObjectId) -> Option<&'a str> {
        let mut events =
            self.play.history.events().rev().take_while(|(position, _)| *position >= self.play.settled.base);
        events.find_map(|(_, event)| match event {
            Event::Controller { change: ControllerChange::Erred { object, message }, .. } if object == id => {
                Some(message.trim())
            }
            _ => None,
        })
    }
}

fn tracked(world: &World) -> BTreeMap<ObjectId, Vec<ObjectId>> {
    let mut tracked = BTreeMap::<_, Vec<_>>::new();
    for owner in flux::owners(world).filter(|owner| !owner.is_terminating()) {
        for id in owner.tracked(world) {
            tracked.entry(id).or_default().push(owner.id());
        }
    }
    tracked
}
