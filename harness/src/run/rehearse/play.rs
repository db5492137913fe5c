//! Brings a lab to the base, and then plays the head in one order.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};

use super::adapter::{Adapter, HELD, SERVED, Stage};
use super::checkout::Sides;
use super::checkout::snapshot::Snapshot;
use super::converge::message;
use super::limits;
use super::past::Past;
use super::stand_in::storage::Storage;
use super::stand_in::{StandIns, kinds};
use super::subject::Subject;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, Owner, Ownership};
use crate::judge::rehearsal::{self, Play, is_lost};
use crate::lab::Lab;
use crate::lab::api::found;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Changed, Order, StandIn, Unrehearsed};
use crate::model::version::Controller;

const SIDE_BY_SIDE: usize = 8;

pub struct Played {
    pub changes: Vec<Changed>,
    pub unrehearsed: Vec<Unrehearsed>,
    pub stand_ins: BTreeSet<StandIn>,
    pub kustomizations: usize,
    /// Whether the reverse order could end differently.
    pub order_matters: bool,
    /// Whether any Kustomization reads a file that changes.
    pub is_reached: bool,
    pub notes: Vec<String>,
    pub base: World,
}

pub struct Setting<'a> {
    pub lab: &'a Lab,
    pub announce: &'a (dyn Fn(&str) + Sync),
    pub tolerates_unset_variables: bool,
}

/// What the stagehand shares with the proxy.
struct Props {
    adapter: Arc<Adapter>,
    stand_ins: Arc<StandIns>,
}

impl Props {
    async fn new(lab: &Lab, subject: &Arc<Subject>) -> Result<Self> {
        let stand_ins = Arc::new(StandIns::new(lab));
        Ok(Self { adapter: Adapter::install(lab, subject.clone(), stand_ins.clone()).await?, stand_ins })
    }
}

/// Does for the lab what people, operators and the passing of time do for a real cluster.
pub(super) struct Stagehand<'a> {
    pub lab: &'a Lab,
    pub subject: &'a Subject,
    pub adapter: &'a Adapter,
    pub stand_ins: &'a StandIns,
    storage: Storage<'a>,
    /// Empty until the base has been reached.
    pub base: World,
    vital: BTreeSet<ObjectId>,
    /// Those of kustomize-controller.
    pub flags: Vec<String>,
    pub tolerates_unset_variables: bool,
}

pub async fn sync(setting: &Setting<'_>, subject: &Arc<Subject>) -> Result<World> {
    (setting.announce)("look back for what the cluster holds");
    let (props, subjects) = (Props::new(setting.lab, subject).await?, [&**subject]);
    Stagehand::set_up(setting, &props, subject, &subjects).await?.sync(subject).await
}

pub async fn play(setting: &Setting<'_>, subject: &Arc<Subject>, past: &Past, order: Order) -> Result<Played> {
    let (Setting { lab, announce, .. }, props) = (setting, Props::new(setting.lab, subject).await?);
    let subjects = past.stages.iter().chain([subject]).map(AsRef::as_ref).collect_vec();
    announce("sync the base");
    let mut hand = Stagehand::set_up(setting, &props, subject, &subjects).await?;
    for earlier in &past.stages {
        hand.sync(earlier).await?;
    }
    hand.reach_base(subject).await?;
    announce(if order == Order::ParentsFirst { "play the head" } else { "play the head in the reverse order" });
    let began = hand.mark();
    let touched = hand.take_turns(order).await?;
    announce("reconcile every Kustomization");
    let closing = hand.mark();
    let head = hand.close().await?;

    let (worlds, state) = (Sides { base: &hand.base, head: &head }, lab.journal().read());
    let (unrehearsed, excused) = limits::unrehearsed(&worlds, subject, &past.traced);
    let holds_data = |id: &ObjectId| subject.settings.holds_data(id);
    let (history, vital) = (&state.history, &hand.vital);
    let play = Play {
        history,
        base: worlds.base,
        head: &head,
        began,
        closing,
        vital,
        holds_data: &holds_data,
        excused: &excused,
    };
    let mut played = Played {
        changes: rehearsal::changes(&play),
        unrehearsed,
        stand_ins: props.stand_ins.listed.lock().clone(),
        kustomizations: worlds.base.of(Kind::KUSTOMIZATION).count(),
        order_matters: order_matters(&touched, &worlds),
        is_reached: !touched.is_empty(),
        notes: [past.notes(&worlds), super::releases::notes(&worlds, subject)].concat(),
        base: hand.base.clone(),
    };
    if hand.is_flux_down(&head) {
        // Each of its objects then waits for a finalizer, which matters only where data hangs on it.
        played.unrehearsed.retain(|it| head.get(&it.object).is_none_or(|it| !it.is_terminating()));
        played.unrehearsed.extend(limits::left_to_finalize(&head, subject));
        played.notes.push("The rehearsal ends where Flux goes down, so the rest of the change is not played.".into());
    }
    Ok(played)
}

/// It does for a Kustomization whose files change, if its spec or its variables do too, or if it loses an object to another.
fn order_matters(touched: &BTreeSet<ObjectId>, worlds: &Sides<&World>) -> bool {
    touched.iter().filter_map(|id| Owner::find(id, worlds.base)).any(|owner| {
        let has_moved = |id: ObjectId| worlds.head.get(&id).and_then(flux::owner_of).is_some_and(|it| it != owner.id());
        let is_from_another = |id: &ObjectId| worlds.base.get(id).and_then(flux::owner_of) != Some(owner.id());
        let inputs = [owner.id()].into_iter().chain(owner.value_holders());
        inputs.filter(is_from_another).any(|id| limits::differs(&id, worlds))
            || owner.inventory().into_iter().any(has_moved)
    })
}

impl<'a> Stagehand<'a> {
    /// `subjects` are all that it will be asked to sync.
    async fn set_up(
        setting: &Setting<'a>,
        Props { adapter, stand_ins }: &'a Props,
        subject: &'a Subject,
        subjects: &[&'a Subject],
    ) -> Result<Self> {
        let sides = |it: &&'a Subject| [it.manifests(|it| &it.base), it.manifests(|it| &it.head)];
        let (lab, sides) = (setting.lab, subjects.iter().rev().flat_map(sides).collect_vec());
        let declared = sides.iter().flatten().map(|(manifest, _)| *manifest).collect();
        let mut hand = Self {
            storage: Storage { stand_ins, settings: &subject.settings, declared },
            tolerates_unset_variables: setting.tolerates_unset_variables,
            base: World::default(),
            vital: BTreeSet::new(),
            flags: Vec::new(),
            adapter,
            stand_ins,
            lab,
            subject,
        };
        let source_flags = vec![format!("--watch-label-selector={SERVED}"), "--min-retry-delay=100ms".into()];
        hand.restart(Controller::Source, source_flags).await?;
        if lab.workspace.programs.versions.helm.is_some() {
            let flags = vec![format!("--watch-label-selector={SERVED},!{HELD}"), "--min-retry-delay=100ms".into()];
            hand.restart(Controller::Helm, flags).await?;
        }
        hand.follow_flags(&World::default()).await?;
        for kind in [Kind::CONFIG_MAP, Kind::SECRET] {
            lab.recorder.watch_kind(kind).await?;
        }
        adapter.serve_retired_versions(lab).await?;
        kinds::provide(lab, stand_ins, subject, &sides).await?;
        hand.storage.set_up().await?;
        Ok(hand)
    }

    /// Lets Flux get as far as it can with the subject's base.
    async fn sync(&mut self, subject: &'a Subject) -> Result<World> {
        self.subject = subject;
        self.commit(|sides| Some(&sides.base)).await?;
        self.fetch().await?;
        for (source, repository) in &subject.mapped {
            self.serve(source, repository).await?;
        }
        for manifest in &subject.roots.base {
            let applied = self.adapter.apply(self.lab, manifest).await;
            applied.with_context(|| format!("the base at {} is not valid", subject.entry))?;
        }
        self.converge().await
    }

    async fn reach_base(&mut self, subject: &'a Subject) -> Result<()> {
        let (lab, world) = (self.lab, self.sync(subject).await?);
        let roots = subject.roots.base.iter().filter_map(|it| Owner::find(&it.id(), &world)).collect_vec();
        if !roots.iter().any(|root| root.holds("Ready") && !root.inventory().is_empty()) {
            let why = |root: &Owner| match limits::out_of_reach(*root, &world) {
                None if root.holds("Ready") => format!("{} applies nothing", root.id()),
                why => format!("{}: {}", root.id(), why.unwrap_or(message(root).into())),
            };
            bail!(
                "the base does not build with {}. {}\nPass a --base that the cluster runs, or another entry point",
                subject.entry,
                roots.iter().map(why).join("\n")
            );
        }
        let local = roots.iter().filter(|root| limits::out_of_reach(**root, &world).is_none());
        self.vital = local.flat_map(|root| [root.id(), root.source()]).collect();
        self.vital.extend(lab.controllers.all().map(flux::deployment_id));
        self.vital.extend(world.all().filter(|it| it["kind"] == "FluxInstance").map(Object::id));

        self.adapter.state.lock().stage = Stage::Free;
        self.adapter.adapt_again(lab, FluxObject::is_suspended).await?;
        self.base = self.settle().await?;
        Ok(())
    }

    /// Gives the new revision to one Kustomization after another. Returns those that read a changed file.
    async fn take_turns(&self, order: Order) -> Result<BTreeSet<ObjectId>> {
        let all = || flux::owners(&self.base);
        let touched = all().filter(|it| limits::reads_a_changed_file(*it, &self.base, self.subject)).map(|it| it.id());
        let touched: BTreeSet<_> = touched.collect();
        self.patch_all(all().map(|it| it.id()), json!({"metadata": {"labels": {HELD: ""}}})).await?;
        self.adapter.state.lock().stage = Stage::InTurns;
        self.settle().await?;

        self.commit(|sides| Some(&sides.head).filter(|head| !head.tree.files().eq(sides.base.tree.files()))).await?;
        self.apply_roots_by_hand().await?;
        self.fetch().await?;

        loop {
            let world = self.settle().await?;
            let turn = super::turns::next(&Sides { base: &self.base, head: &world }, &touched, order);
            // A controller that has lost its root still finalizes what was deleted.
            let only_finalizes = turn.iter().all(|id| world.get(id).is_some_and(Object::is_terminating));
            if turn.is_empty() || (self.is_flux_down(&world) && !only_finalizes) {
                return Ok(touched);
            }
            self.wake(turn).await?;
        }
    }

    /// Someone has to apply the changed roots that Flux does not manage itself, and new ones beside those.
    async fn apply_roots_by_hand(&self) -> Result<()> {
        let Sides { base, head } = &self.subject.roots;
        let is_by_hand = |it: &Object| self.base.get(&it.id()).map(|live| flux::owner_of(live).is_none());
        let has_such_root = base.iter().any(|it| it.is(Kind::KUSTOMIZATION) && is_by_hand(it) == Some(true));
        for manifest in head.iter().filter(|it| !base.contains(it) && is_by_hand(it).unwrap_or(has_such_root)) {
            self.adapter.apply(self.lab, manifest).await.context("a root of the head is not valid")?;
        }
        Ok(())
    }

    /// All the others get the new revision, and those that had their turn see what came after it.
    async fn close(&mut self) -> Result<World> {
        self.adapter.state.lock().stage = Stage::Free;
        let world = self.settle().await?;
        if !self.is_flux_down(&world) {
            self.wake(flux::owners(&world).map(|it| it.id())).await?;
        }
        self.converge().await
    }

    pub async fn settle(&self) -> Result<World> {
        loop {
            let world = self.lab.settler.settle().await?;
            self.lab.activity.renew_time_limit();
            if !self.storage.catch_up(&world).await? {
                return Ok(world);
            }
        }
    }

    pub fn is_flux_down(&self, world: &World) -> bool {
        // Flux goes on with its other work after it has lost one of several roots.
        self.vital.iter().any(|id| id.is(Kind::DEPLOYMENT) && is_lost(id, &self.base, world))
            || (!self.vital.is_empty()
                && self.vital.iter().filter(|id| id.is(Kustomizations.kind())).all(|id| is_lost(id, &self.base, world)))
    }

    /// Asks for a reconcile of each, and lets the controller see those that were held.
    pub async fn wake(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let request = json!({"labels": {HELD: null}, "annotations": {flux::REQUESTED_AT: self.mark().to_string()}});
        self.patch_all(ids, json!({"metadata": request})).await
    }

    pub async fn restart(&self, controller: Controller, flags: Vec<String>) -> Result<()> {
        let seal = |launch: &mut crate::lab::controllers::Launch| (launch.flags, launch.is_sealed) = (flags, true);
        self.lab.controllers.restart(controller, self.lab.cluster.manifests(), false, seal).await
    }

    async fn patch_all(&self, ids: impl IntoIterator<Item = ObjectId>, patch: Value) -> Result<()> {
        let (admin, patch) = (&self.lab.access.admin, &patch);
        let patches =
            ids.into_iter().map(|id| async move { found(admin.merge(&id, patch).await).map(drop) }).collect_vec();
        stream::iter(patches).buffer_unordered(SIDE_BY_SIDE).try_collect().await
    }

    async fn commit(&self, side: impl Fn(&Sides<Snapshot>) -> Option<&Snapshot>) -> Result<()> {
        for (name, served) in &self.subject.repositories {
            if let Some(snapshot) = side(&served.files) {
                snapshot.documents().for_each(|(_, document)| self.lab.journal().keep_secrets_of(document));
                self.lab.sources.git.select(name).await?;
                self.lab.sources.git.commit_tree(&snapshot.tree).await?;
            }
        }
        Ok(())
    }

    async fn fetch(&self) -> Result<()> {
        let served = |world: &World| {
            world.of(Kind::GIT_REPOSITORY).filter(|it| it.label(SERVED).is_some()).map(Object::id).collect_vec()
        };
        let sources = served(&self.lab.journal().read().world);
        self.wake(sources).await
    }

    /// The next position in the history.
    fn mark(&self) -> usize {
        self.lab.journal().read().history.entries.len()
    }
}
