//! All that has been fetched for a rehearsal, and which sources and releases it is served to.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::charts::chart_of;
use super::packages::{self, Package};
use super::remote::{Download, Downloads, Remote};
use super::{bases, dependencies};
use crate::model::object::{Kind, ObjectId, World};
use crate::model::text::sha256;
use crate::rehearse::boundary::files::Files;
use crate::rehearse::sides::Sides;
use crate::render::ignore;

#[derive(Clone, Default)]
pub struct Supply {
    pub downloads: Downloads,
    /// By the source, or for a packaged chart by the release.
    pub deliveries: BTreeMap<ObjectId, Delivery>,
}

/// The content of one of the lab's repositories.
#[derive(Clone)]
pub struct Delivery {
    /// `None` on a side that has no use for it.
    pub remotes: Sides<Option<Remote>>,
    pub files: Sides<Files>,
    /// The GitRepositories that the lab has to make for it.
    pub twins: BTreeSet<ObjectId>,
}

impl Supply {
    /// The files, with those of their remote bases and of their charts' dependencies that have been fetched.
    pub fn complete(&self, files: &Files) -> Files {
        let mut complete = files.clone();
        if !self.downloads.is_empty() {
            bases::graft(&mut complete, &self.downloads);
            dependencies::graft(&mut complete.tree, &self.downloads);
        }
        complete
    }

    /// Starts an earlier commit off with what `later` delivers at its base.
    pub fn rewind_to(&mut self, later: &Self) {
        self.deliveries = later.deliveries.clone();
        for delivery in self.deliveries.values_mut() {
            delivery.remotes.head = delivery.remotes.base.clone();
        }
    }

    /// Serves what `remotes` gave to a source or a release. Returns whether they are all there, and are new to it.
    pub fn deliver(&mut self, id: &ObjectId, remotes: &Sides<Option<Remote>>, written: Sides<&World>) -> Result<bool> {
        let is_delivered = self.deliveries.get(id).is_some_and(|delivery| delivery.remotes == *remotes);
        if is_delivered || remotes.both().into_iter().flatten().any(|remote| !self.downloads.contains_key(remote)) {
            return Ok(false);
        }
        let (mut contents, mut twins) = (Vec::<Files>::new(), BTreeSet::new());
        for (remote, world) in [(&remotes.base, written.base), (&remotes.head, written.head)] {
            let (Some(remote), Some(object)) = (remote, world.get(id)) else { continue };
            let download: &Download = &self.downloads[remote];
            let mut files = download.files.clone();
            if id.is(Kind::OCI_REPOSITORY) {
                twins.insert(twin(id));
                if !packages::is_copied(object) {
                    files.tree = ignore::apply(&files.tree, object.text("/spec/ignore"));
                }
            } else if let Some(package) = Package::of(chart_of(object, world))
                && let Some(source) = world.get(&package.source)
            {
                twins.insert(package.twin(&repository_name(id)));
                // The release keeps the base's chart until Flux has applied its new spec.
                files = contents.last().cloned().unwrap_or_default();
                package.add_to(&mut files.tree, source, download)?;
            }
            contents.push(files);
        }
        let [base, head] = [contents.first(), contents.last()].map(|files| files.cloned().unwrap_or_default());
        self.deliveries.insert(id.clone(), Delivery { remotes: remotes.clone(), files: Sides { base, head }, twins });
        Ok(true)
    }
}

/// That of the lab's repository for a source or a release.
pub fn repository_name(id: &ObjectId) -> String {
    format!("{:.12}", sha256(id.to_string()))
}

/// The GitRepository that the lab serves in place of a source.
pub fn twin(source: &ObjectId) -> ObjectId {
    let prefix = if source.is(Kind::GIT_REPOSITORY) { String::new() } else { source.kind.to_lowercase() + "-" };
    Kind::GIT_REPOSITORY.id(&source.namespace, &format!("{prefix}{}", source.name))
}
