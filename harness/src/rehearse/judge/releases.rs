//! When helm-controller uninstalls a release that changes. That follows from the HelmRelease, so no chart is needed.

use super::view::View;
use crate::flux::FluxObject;
use crate::flux::helm::Target;
use crate::model::object::{Kind, Object, World};
use crate::model::rehearsal::Cause;
use crate::rehearse::plan::readers::chart_of;
use crate::rehearse::record::Reading;

pub fn uninstall_by_change(before: &Object, after: &Object, view: &View) -> Option<Cause> {
    if !after.is(Kind::HELM_RELEASE) || after.is_suspended() {
        return None;
    }
    let [old, new] = [before, after].map(Target::of);
    let mut parts = vec![
        ("storage namespace", old.storage_namespace, new.storage_namespace),
        ("target namespace", old.namespace, new.namespace),
        ("release name", old.name, new.name),
    ];
    if after["spec"]["upgrade"]["chartNameChangeStrategy"] != "InPlaceUpdate" {
        let readings = view.readings(&after.id());
        let old = chart_name(before, &view.written.base, readings.base);
        let new = chart_name(after, &view.written.head, readings.head);
        parts.extend(old.zip(new).map(|(old, new)| ("chart", old, new)));
    }
    let (part, from, to) = parts.into_iter().find(|(_, old, new)| old != new)?;
    Some(Cause::NewIdentity { part: part.into(), from, to })
}

/// `None` if it is in a file that only the release's source has.
fn chart_name(release: &Object, written: &World, reading: Option<&Reading>) -> Option<String> {
    let (source, spec) = chart_of(release, written);
    let path = if source.is(Kind::HELM_REPOSITORY) {
        spec["chart"].as_str()?
    } else if source.is(Kind::OCI_REPOSITORY) {
        // Helm pushes a chart to the repository that has its name.
        written.get(&source)?.text("/spec/url")
    } else {
        reading?.chart_name.as_deref()?
    };
    path.trim_end_matches('/').rsplit('/').next().map(String::from)
}
