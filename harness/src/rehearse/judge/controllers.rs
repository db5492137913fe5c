//! What the change does to the versions, the flags and the shards of the controllers that the lab runs.

use itertools::Itertools;
use semver::Version;

use super::findings::Findings;
use super::installation;
use super::view::View;
use crate::flux::{self, Flags, describe};
use crate::model::object::{Object, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind, Note};
use crate::model::version::{Controller, Spec};
use crate::rehearse::plan::{flags, pin};
use crate::rehearse::sides::Sides;

pub fn find(view: &View, findings: &mut Findings) {
    for controller in Controller::ALL.into_iter().filter(|controller| installation::has_work(controller.name(), view)) {
        check_version(controller, view, findings);
        check_flags(controller, view, findings);
        check_shards(controller, view, findings);
    }
}

fn check_version(controller: Controller, view: &View, findings: &mut Findings) {
    let id = flux::deployment_id(controller);
    let ran = view.play.versions.map(|versions| versions.get(controller.component()));
    if let Some(new) = ran.head.filter(|_| ran.base != ran.head) {
        findings.notes.push(Note::Upgraded { controller: controller.to_string(), to: new.to_string() });
    }
    let Sides { base: Some(before), head: Some(after) } = view.versions(&id) else { return };
    let (old, new) = (pin::image_of(before), pin::image_of(after));
    let has_run = ran.head.and_then(Spec::version).is_some_and(|version| is_upgrade(old, new, &version));
    if old != new && !has_run {
        findings.doubt(&id, Doubt::UpgradeNotPlayed { to: new.into() });
    }
}

/// The lab pulls no image, so it cannot tell whether another repository, spelling of the tag or digest exists.
fn is_upgrade(old: &str, new: &str, to: &Version) -> bool {
    let [old, new] = [old, new].map(|image| {
        let without_digest = image.split_once('@').map_or(image, |(tagged, _)| tagged);
        without_digest.rsplit_once(':').unwrap_or((without_digest, ""))
    });
    let ((old_repository, old_tag), (new_repository, new_tag)) = (old, new);
    let prefix = if Version::parse(old_tag).is_ok() { "" } else { "v" };
    old_repository == new_repository && old_tag != new_tag && new_tag == format!("{prefix}{to}")
}

fn check_flags(controller: Controller, view: &View, findings: &mut Findings) {
    let flags = view.play.unfollowed_flags.map(|all| all.get(&controller).cloned().unwrap_or_default());
    let changed = flags.base.symmetric_difference(&flags.head).cloned().collect_vec();
    let has_run = view.play.versions.head.get(controller.component()).is_some();
    if !changed.is_empty() {
        findings.doubt(&flux::deployment_id(controller), Doubt::FlagsNotFollowed { flags: changed });
    } else if !flags.head.is_empty() && has_run {
        let flags = flags.head.into_iter().collect();
        findings.notes.push(Note::FlagsNotFollowed { controller: controller.to_string(), flags });
    }
}

/// The lab has one controller for all shards, so it also reconciles what belongs to none.
fn check_shards(controller: Controller, view: &View, findings: &mut Findings) {
    let shards = view.written.map(|world| flags_of_each_shard(controller, world));
    let is_watched = |object: &Object, shards: &[Vec<String>]| {
        shards.is_empty() || shards.iter().any(|flags| Flags(flags).let_it_see(object, true))
    };
    for after in describe(controller).reconciles().iter().flat_map(|kind| view.written.head.of(*kind)) {
        let was_watched = view.written.base.get(&after.id()).is_none_or(|before| is_watched(before, &shards.base));
        if was_watched && flux::owner_of(after).is_some() && !is_watched(after, &shards.head) {
            findings.harm(&after.id(), HarmKind::Breaks, Cause::Unwatched);
        }
    }
}

fn flags_of_each_shard(controller: Controller, world: &World) -> Vec<Vec<String>> {
    installation::running(controller.name(), world).map(flags::arguments_of).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a.b/kc:v1.9.0", "a.b/kc:v1.10.3", true)]
    #[case("a.b:5000/kc:v1.9.0@sha256:a", "a.b:5000/kc:v1.10.3@sha256:b", true)]
    #[case("a.b/kc:1.9.0", "a.b/kc:1.10.3", true)]
    #[case("a.b/kc:v1.9.0", "a.b/kc:v1.10.2", false)]
    #[case("a.b/kc:v1.9.0", "a.b/kc:1.10.3", false)]
    #[case("a.b/kc:v1.9.0", "a.c/kc:v1.10.3", false)]
    #[case("a.b/kc:v1.10.3", "a.b/kc:v1.10.3@sha256:b", false)]
    fn only_a_new_version_of_the_same_image_is_an_upgrade(#[case] old: &str, #[case] new: &str, #[case] is: bool) {
        assert_eq!(is_upgrade(old, new, &Version::new(1, 10, 3)), is);
    }
}
