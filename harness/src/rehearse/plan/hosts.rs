//! Where a rehearsal may fetch from, and log in. A change is untrusted, so only the base and the user decide that.

use std::collections::BTreeSet;

use url::Url;

use super::remote::{Part, Remote};
use super::served::Served;
use super::{bases, dependencies};
use crate::model::object::{Kind, Object};
use crate::model::text::fits;

pub struct Hosts {
    /// From the settings and the flags. One without a port stands for all ports.
    patterns: Vec<String>,
    /// The repositories that the base names.
    named: BTreeSet<Url>,
}

impl Hosts {
    /// `own` is the user's repository, before anything is fetched into it.
    pub fn new(own: &Served, patterns: Vec<String>) -> Self {
        let mut hosts = Self { patterns, named: BTreeSet::new() };
        hosts.add_sources(own.revisions.base.documents().map(|(_, manifest)| manifest));
        let tree = &own.unsealed.base;
        for (path, _) in tree.files() {
            hosts.add(bases::named_in(path, tree));
            if let Some(folder) = path.strip_suffix("Chart.yaml") {
                hosts.add(dependencies::missing(folder, tree));
            }
        }
        hosts
    }

    /// The objects have to be the base's.
    pub fn add_sources<'o>(&mut self, objects: impl Iterator<Item = &'o Object>) {
        let sources = objects.filter(|object| Kind::FETCHED.iter().any(|kind| object.is(*kind)));
        self.add(sources.map(|source| Remote::within(source, Part::File)));
    }

    pub fn allow(&self, location: &Url) -> bool {
        let is_given = |pattern: &String| {
            fits(pattern, location.authority()) || fits(pattern, location.host_str().unwrap_or_default())
        };
        self.named.iter().any(|named| named.authority() == location.authority()) || self.patterns.iter().any(is_given)
    }

    /// A chart whose name has a slash lies in another repository than the one that is named.
    pub fn may_log_in(&self, remote: &Remote) -> bool {
        let leads_elsewhere = matches!(&remote.part, Part::Chart { name, .. } if name.contains(['/', '\\', '%']));
        !leads_elsewhere && remote.location().is_ok_and(|location| self.named.contains(&location))
    }

    fn add(&mut self, remotes: impl IntoIterator<Item = Remote>) {
        self.named.extend(remotes.into_iter().filter_map(|remote| remote.location().ok()));
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::model::tree::Tree;
    use crate::rehearse::boundary::files::Files;
    use crate::rehearse::facts::Facts;
    use crate::rehearse::sides::Sides;

    fn hosts() -> Hosts {
        let source =
            |url| format!("{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, spec: {{url: '{url}'}}}}");
        let base = Tree::of(&[
            ("a.yaml", &source("oci://registry.example/charts")),
            ("b.yaml", "{apiVersion: v1, kind: ConfigMap, spec: {url: 'https://data.example'}}"),
            ("kustomization.yaml", "resources: ['https://bases.example/a/b//c']"),
            ("web/Chart.yaml", "dependencies: [{name: db, repository: 'https://charts.example'}]"),
        ]);
        let head = Tree::of(&[("a.yaml", &source("https://new.example"))]);
        let files = Sides { base, head }.map(|tree| Files { tree: tree.clone(), ..Files::default() });
        Hosts::new(&Served::new(files.as_ref(), &Facts::default(), None), vec!["*.given.example".into()])
    }

    #[rstest]
    #[case("oci://registry.example/charts", "db", true, true)]
    #[case("oci://registry.example/charts", "../private", true, false)]
    #[case("oci://registry.example/private", "db", true, false)]
    #[case("https://bases.example/other", "db", true, false)]
    #[case("https://CHARTS.example:443/", "db", true, true)]
    #[case("https://a.given.example:8443", "db", true, false)]
    #[case("https://charts.example:8443", "db", false, false)]
    #[case("https://charts.example@new.example", "db", false, false)]
    #[case("https://data.example", "db", false, false)]
    fn only_the_base_and_the_user_name_hosts(
        #[case] url: &str,
        #[case] name: &str,
        #[case] may_fetch: bool,
        #[case] may_log_in: bool,
    ) {
        let remote = Remote::new(url, Part::Chart { name: name.into(), version: "*".into() });
        assert_eq!((hosts().allow(&remote.location().unwrap()), hosts().may_log_in(&remote)), (may_fetch, may_log_in));
    }
}
