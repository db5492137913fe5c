//! Which changed files each object of a cluster reads. For one that the lab cannot play, that is all that it may read.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::address::{Address, Reference};
use super::charts::chart_of;
use super::cluster::ClusterPlan;
use super::reach::{Reach, path_of};
use super::remote::Remote;
use super::revision::Revision;
use super::served::Served;
use super::{artifacts, charts, pin, standing, variables};
use crate::flux::helm::{Target, storage};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::model::json::keyed_texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Gap, GapKind};
use crate::model::tree::{below, join};
use crate::rehearse::facts::Facts;
use crate::rehearse::record::Reading;
use crate::rehearse::sides::Sides;
use crate::render::overlay;

pub const RESOURCE_SET: Kind = Kind::new("ResourceSet", "fluxcd.controlplane.io");
/// A template of a ResourceSet begins with this.
const TEMPLATE: &str = "<<";

/// `written` are the objects of each side as the user wrote them.
pub fn readings(plan: &ClusterPlan, written: Sides<&World>) -> Sides<Vec<Reading>> {
    let reencrypted = plan.repositories.values().flat_map(|served| {
        let keys = served.changed.iter().flat_map(|path| served.reencrypted_keys(path));
        // The settings can give the value of a new key, but would be out of date for one that changes.
        let is_old = |key: &str| served.encrypted.base.values().any(|file| file.ciphertexts.contains_key(key));
        keys.filter(move |key| is_old(key) || !plan.facts.variable(key).is_known())
    });
    let shared = Shared {
        plan,
        unread: unread(plan, written),
        reencrypted: reencrypted.collect(),
        variables_at_base: variables::used_at_base(plan),
        recipients_at_base: recipients_at_base(plan),
    };
    let read =
        |world: &World, is_head| world.all().filter_map(|object| shared.reading(object, world, is_head)).collect();
    Sides { base: read(written.base, false), head: read(written.head, true) }
}

/// Whether a chart or a manifest changes that no played Kustomization reads. An object in another repository may.
pub fn has_unread_changes(plan: &ClusterPlan, written: Sides<&World>) -> bool {
    let sides = plan.own().revisions.both();
    unread(plan, written).iter().any(|path| sides.iter().any(|side| is_usable(path, side)))
}

/// Whether some Kustomization or release, in any repository, could read the file.
pub fn is_usable(path: &str, side: &Revision) -> bool {
    charts::is_part_of_one(path, side.tree()) || could_be_built(path, side)
}

/// Whether this is another controller's object that takes one of Flux's sources, such as one of Terraform.
pub fn is_foreign_reader(object: &Object, facts: &Facts) -> bool {
    let id = object.id();
    object["spec"]["sourceRef"].is_object() && !flux::is_reconciled(&id) && !facts.is_data_free(&id)
}

pub fn reads_a_changed_file(owner: &Object, written: &World, plan: &ClusterPlan) -> bool {
    let served = served_for(&source_of(owner, written), written, plan);
    served.is_some_and(|served| !served.changed.is_disjoint(&files_of(owner, written, plan)))
}

fn unread(plan: &ClusterPlan, written: Sides<&World>) -> BTreeSet<String> {
    let own = plan.own();
    let mut unread = own.changed.clone();
    for world in written.both() {
        for kustomization in world.of(Kind::KUSTOMIZATION) {
            let served = served_for(&Kustomizations.source(kustomization), world, plan);
            if !unread.is_empty() && served.is_some_and(|served| std::ptr::eq(served, own)) {
                unread = &unread - &on_both_sides(own, |side| Reach::of(kustomization, side).files);
            }
        }
    }
    unread
}

/// The repository that the lab serves for a source.
pub fn served_for<'p>(source: &ObjectId, written: &World, plan: &'p ClusterPlan) -> Option<&'p Served> {
    plan.repositories.get(plan.repository_for(source, written.get(source))?)
}

/// The files that an owner builds from, on both sides. None if the lab does not serve its source.
pub fn files_of(owner: &Object, written: &World, plan: &ClusterPlan) -> BTreeSet<String> {
    if owner.is(Kind::HELM_RELEASE) {
        let (source, spec) = chart_of(owner, written);
        let served = served_for(&source, written, plan);
        served.map(|served| on_both_sides(served, |side| chart_files(&source, spec, side))).unwrap_or_default()
    } else {
        let served = served_for(&Kustomizations.source(owner), written, plan);
        served.map(|served| on_both_sides(served, |side| Reach::of(owner, side).files)).unwrap_or_default()
    }
}

struct Shared<'p> {
    plan: &'p ClusterPlan,
    /// The changed files of the user's repository that no played Kustomization reads.
    unread: BTreeSet<String>,
    reencrypted: BTreeSet<&'p str>,
    variables_at_base: BTreeSet<String>,
    /// Those of each encrypted file that the cluster reads.
    recipients_at_base: BTreeSet<&'p BTreeSet<String>>,
}

impl Shared<'_> {
    fn reading(&self, object: &Object, written: &World, is_head: bool) -> Option<Reading> {
        let mut reading = Reading::new(object.id());
        if object.is(Kind::KUSTOMIZATION) {
            self.read_kustomization(object, written, is_head, &mut reading);
        } else if object.is(Kind::HELM_RELEASE) {
            self.read_release(object, written, is_head, &mut reading);
        } else if object.is(RESOURCE_SET) {
            reading.changed = self.read_by_templates(object);
        } else if object.is(artifacts::GENERATOR) {
            reading.is_emulated = self.plan.emulated_generators.contains(&object["spec"]);
            reading.changed =
                artifacts::prefixes(object).iter().flat_map(|prefix| self.changed_under(prefix)).collect();
        } else if is_foreign_reader(object, &self.plan.facts) {
            let source = flux::referent(&object["spec"]["sourceRef"], object);
            if served_for(&source, written, self.plan).is_some() {
                reading.changed = self.read_by_a_foreign_tool(&path_of(object));
            }
        } else {
            return None;
        }
        if flux::is_owner(&reading.reader) {
            let fetched =
                [object.id(), source_of(object, written)].into_iter().filter_map(|id| self.plan.fetched.get(&id));
            let mut remotes = fetched.filter_map(|remotes| remotes.of(is_head).as_ref());
            let wanted = remotes.next().zip(Remote::of_owner(object, written));
            reading.asks_for_another_version = wanted.is_some_and(|(fetched, wanted)| *fetched != wanted);
        }
        Some(reading)
    }

    fn read_kustomization(&self, kustomization: &Object, written: &World, is_head: bool, reading: &mut Reading) {
        let source = Kustomizations.source(kustomization);
        let Some(served) = served_for(&source, written, self.plan) else {
            reading.changed = self.read_through(&source, &path_of(kustomization), written);
            return;
        };
        let files = on_both_sides(served, |side| Reach::of(kustomization, side).files);
        let mut gaps = files.iter().flat_map(|path| served.revisions.both().map(|side| side.gap_at(path)));
        reading.gap = gaps.find_map(|gap| gap.cloned());
        reading.lacks_a_new_base = reading.gap.is_some() && lacks_a_new_base(kustomization, served);
        reading.changed = &files & &served.changed;
        if !kustomization.holds("Ready") {
            // What it would have applied is missing too, and with it the Kustomizations among that.
            reading.changed =
                &on_both_sides(served, |side| Reach::below([kustomization], side).files) & &served.changed;
        }
        reading.reads_ciphertext = files.iter().any(|path| served.encrypted.head.contains_key(path));
        reading.reads_changed_ciphertext = reading.changed.iter().any(|path| !served.reencrypted_keys(path).is_empty());
        let (revision, encrypted) = (served.revisions.of(is_head), served.encrypted.of(is_head));
        let mut own_ciphertext = Reach::of(kustomization, revision).files;
        own_ciphertext.retain(|path| encrypted.contains_key(path));
        let is_data = |path: &String| revision.documents_in(path).iter().all(|document| document.name().is_empty());
        reading.generates_from_ciphertext = own_ciphertext.iter().any(is_data);
        if is_head && !reading.changed.is_empty() {
            reading.may_not_decrypt =
                own_ciphertext.into_iter().find(|path| served.may_not_decrypt(path, &self.recipients_at_base));
        }

        reading.unset_variables = variables::unset_in(kustomization, written, revision, &self.plan.facts);
        let has_variables = !Kustomizations.value_holders(kustomization).is_empty();
        if has_variables && !(self.reencrypted.is_empty() && reading.changed.is_empty()) {
            for (name, has_default) in variables::used_by(kustomization, &served.revisions.head) {
                let is_inline = !kustomization["spec"]["postBuild"]["substitute"][&name].is_null();
                let is_known = self.variables_at_base.contains(&name) || self.plan.facts.variable(&name).is_known();
                if self.reencrypted.contains(name.as_str()) && !is_inline {
                    reading.reencrypted_variables.push(name);
                } else if !is_inline && !is_known && !has_default {
                    reading.new_variables.push(name);
                }
            }
        }
    }

    fn read_release(&self, release: &Object, written: &World, is_head: bool, reading: &mut Reading) {
        let (source, spec) = chart_of(release, written);
        let chart = self.plan.chart_for(release, written);
        if let Some((name, spec)) = &chart {
            let served = &self.plan.repositories[name];
            let files = charts::files(spec, served.revisions.of(is_head));
            reading.has_loosened_schema = !served.loosened.is_disjoint(&files);
            reading.gap = files.iter().find_map(|path| served.revisions.of(is_head).gap_at(path).cloned());
            let revisions = storage::revisions(&Target::of(release), written);
            reading.hooks = revisions.last().map(|newest| storage::hooks(newest)).unwrap_or_default();
        }
        let is_packaged = self.plan.is_fetched(&source) && !source.is(Kind::GIT_REPOSITORY);
        if let Some(served) = served_for(&source, written, self.plan).filter(|_| !is_packaged) {
            let files = on_both_sides(served, |side| chart_files(&source, spec, side));
            let side = served.revisions.of(is_head);
            reading.gap = files.iter().find_map(|path| side.gap_at(path).cloned());
            reading.chart_name = charts::name(spec, side);
            reading.changed = &files & &served.changed;
        } else if source.is(Kind::HELM_REPOSITORY) || source.is(Kind::OCI_REPOSITORY) {
            if !self.unread.is_empty() {
                reading.changed = published_as(&source, spec, written, self.plan);
            }
        } else if self.may_be_this_repository(&source, written) {
            let own = self.plan.own();
            if charts::name(spec, &own.revisions.base).is_some() {
                reading.changed = &on_both_sides(own, |side| charts::files(spec, side)) & &own.changed;
            }
        }
        reading.changed.extend(self.included_by(&source, written));
        // A chart can make a Kustomization, and its values then say which folder that reads.
        let paths = keyed_texts(&release["spec"]["values"]).into_iter().filter(|(key, _)| *key == "path");
        for (_, path) in paths.filter(|(_, path)| !path.starts_with('/') && !join("", path).is_empty()) {
            reading.changed.extend(&self.built_from(&join("", path)) & &self.unread);
        }
    }

    /// What a Kustomization may read from a source that the lab does not serve.
    fn read_through(&self, source: &ObjectId, path: &str, written: &World) -> BTreeSet<String> {
        let manifest = written.get(source);
        let mut changed = self.included_by(source, written);
        if !self.may_be_this_repository(source, written) {
            return changed;
        }

        let is_git = source.is(Kind::GIT_REPOSITORY);
        let is_namesake = manifest
            .is_none_or(|source| self.plan.addresses.iter().any(|own| own.name() == Address::of(source).name()));
        let built = if path.is_empty() { BTreeSet::new() } else { self.built_from(path) };
        changed.extend(if is_git && !is_namesake { &built & &self.unread } else { built });
        // An artifact may be packed from any folder. The generator of an ExternalArtifact says itself what it reads.
        if (!is_git || (is_namesake && path.is_empty())) && !source.is(Kind::EXTERNAL_ARTIFACT) {
            changed.extend(self.unread_manifests());
        }
        changed
    }

    /// The changed files that a GitRepository takes from this repository with `include`.
    fn included_by(&self, source: &ObjectId, written: &World) -> BTreeSet<String> {
        let Some(source) = written.get(source) else { return BTreeSet::new() };
        let mut changed = BTreeSet::new();
        for (include, included) in source.items("/spec/include").iter().zip(standing::included_by(source)) {
            if served_for(&included, written, self.plan).is_some() {
                changed.extend(self.changed_under(&join("", include["fromPath"].as_str().unwrap_or_default())));
            }
        }
        changed
    }

    /// Whether merging the change could give the source new content.
    fn may_be_this_repository(&self, source: &ObjectId, written: &World) -> bool {
        let Some(manifest) = written.get(source) else { return !source.is(Kind::EXTERNAL_ARTIFACT) };
        let address = Address::of(manifest);
        if !source.is(Kind::GIT_REPOSITORY) {
            return !matches!(address.reference, Reference::Fixed(_)) && !pin::installs_flux(manifest);
        }
        let is_another_ref = self.plan.addresses.iter().any(|own| own.repository == address.repository);
        matches!(address.reference, Reference::Moving(_)) && !is_another_ref
    }

    /// What the Kustomizations and the releases that a ResourceSet makes may read.
    fn read_by_templates(&self, resource_set: &Object) -> BTreeSet<String> {
        let spec = &resource_set["spec"];
        let template = resource_set.text("/spec/resourcesTemplate").lines();
        let in_template = template.filter_map(|line| line.trim_start_matches([' ', '-']).split_once(':'));
        let texts = keyed_texts(&spec["resources"]).into_iter().chain(keyed_texts(&spec["steps"])).chain(in_template);
        let paths = texts.filter(|(key, _)| ["path", "chart"].contains(key));

        let mut changed = BTreeSet::new();
        for (key, path) in paths.map(|(key, path)| (key, path.trim().trim_matches(['"', '\'']))).unique() {
            let (fixed, is_templated) = path.split_once(TEMPLATE).map_or((path, false), |(fixed, _)| (fixed, true));
            let prefix = join("", fixed);
            let own = self.plan.own();
            if prefix.is_empty() && key == "path" && !path.starts_with('/') {
                changed.extend(self.unread_manifests());
                let inputs = keyed_texts(&spec["inputs"]).into_iter().map(|(_, input)| input);
                changed.extend(
                    inputs.filter(|input| input.contains('/')).flat_map(|input| self.built_from(&join("", input))),
                );
            } else if !prefix.is_empty() {
                let folders = own.revisions.both().into_iter().flat_map(|side| side.tree().folders());
                let fitting =
                    folders.filter(|folder| *folder == prefix || (is_templated && folder.starts_with(&prefix)));
                for folder in fitting.unique() {
                    changed.extend(self.built_from(folder));
                    changed.extend(self.changed_under(&format!("{folder}/")).into_iter().filter(|_| key == "chart"));
                }
            }
        }
        changed
    }

    /// Such a tool may read its folder, and through modules any other file of its own format.
    fn read_by_a_foreign_tool(&self, folder: &str) -> BTreeSet<String> {
        let extension = |path: &str| path.rsplit_once('.').map(|(_, extension)| extension.to_owned());
        let tree = self.plan.own().revisions.base.tree();
        let formats: BTreeSet<_> =
            tree.files_in(folder).filter_map(extension).filter(|format| format != "md").collect();
        let may_be_a_module = |path: &String| {
            self.unread.contains(path) && extension(path).is_some_and(|format| formats.contains(&format))
        };
        let changed = self.plan.own().changed.iter();
        changed.filter(|path| below(folder, path).is_some() || may_be_a_module(path)).cloned().collect()
    }

    /// The changed files that a Kustomization with this path, or one below it, would read here.
    fn built_from(&self, path: &str) -> BTreeSet<String> {
        let own = self.plan.own();
        let read = |side: &Revision| {
            if side.tree().has_folder(path) {
                Reach::of_path(path, side).with_children().files
            } else {
                BTreeSet::new()
            }
        };
        &on_both_sides(own, read) & &own.changed
    }

    fn changed_under(&self, prefix: &str) -> BTreeSet<String> {
        let prefix = prefix.trim_start_matches('/');
        self.plan.own().changed.iter().filter(|path| path.starts_with(prefix)).cloned().collect()
    }

    /// The changed files that nothing played reads, and that some build of kustomize could.
    fn unread_manifests(&self) -> BTreeSet<String> {
        let sides = self.plan.own().revisions.both();
        self.unread.iter().filter(|path| sides.iter().any(|side| could_be_built(path, side))).cloned().collect()
    }
}

/// The changed files of a chart of the same name here, if the release takes whatever version is published next.
pub fn published_as(source: &ObjectId, spec: &Value, written: &World, plan: &ClusterPlan) -> BTreeSet<String> {
    let address = written.get(source).filter(|source| source.is(Kind::OCI_REPOSITORY)).map(Address::of);
    let (name, is_fixed) = match &address {
        Some(address) => (address.name(), matches!(address.reference, Reference::Fixed(_))),
        None => {
            let version = spec["version"].as_str().and_then(crate::model::version::parse_release);
            (spec["chart"].as_str().unwrap_or_default(), version.is_some())
        }
    };
    if is_fixed {
        return BTreeSet::new();
    }
    let folders = charts::folders_named(name, &plan.own().revisions.base);
    let changed = plan.own().changed.iter();
    changed.filter(|path| folders.iter().any(|folder| path.starts_with(folder))).cloned().collect()
}

/// The source with the files of a Kustomization or of a release, past any HelmChart.
pub fn source_of(owner: &Object, written: &World) -> ObjectId {
    if owner.is(Kind::HELM_RELEASE) { chart_of(owner, written).0 } else { Kustomizations.source(owner) }
}

fn could_be_built(path: &str, side: &Revision) -> bool {
    let has_manifests = side.documents_in(path).iter().any(|document| document["apiVersion"].is_string());
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]).chain([""]);
    let builds_it =
        |folder| overlay::file_in(side.tree(), folder).is_some() && Reach::of_path(folder, side).files.contains(path);
    has_manifests || folders.any(builds_it)
}

fn chart_files(source: &ObjectId, spec: &Value, revision: &Revision) -> BTreeSet<String> {
    // The folder that is mapped to a repository of charts may be the chart itself.
    charts::files(if source.is(Kind::GIT_REPOSITORY) { spec } else { &Value::Null }, revision)
}

fn lacks_a_new_base(kustomization: &Object, served: &Served) -> bool {
    let unfetched = served.revisions.map(|side| {
        let mut entries = BTreeSet::new();
        for path in Reach::of(kustomization, side).files {
            if let Some(Gap { kind: GapKind::Remote(dropped), .. }) = side.gap_at(&path) {
                entries.extend(dropped);
            }
        }
        entries
    });
    !unfetched.head.is_subset(&unfetched.base)
}

fn recipients_at_base(plan: &ClusterPlan) -> BTreeSet<&BTreeSet<String>> {
    let read: BTreeSet<_> = plan.reaches(|sides| &sides.base).into_iter().flat_map(|(_, reach)| reach.files).collect();
    let encrypted = plan.repositories.values().flat_map(|served| &served.encrypted.base);
    encrypted.filter(|(path, _)| read.contains(*path)).map(|(_, file)| &file.recipients).collect()
}

fn on_both_sides(served: &Served, files: impl Fn(&Revision) -> BTreeSet<String>) -> BTreeSet<String> {
    served.revisions.both().into_iter().flat_map(files).collect()
}
