//! Where a source leads, without what differs between two spellings of that.

use crate::model::object::{Kind, Object};
use crate::model::tree::join;
use crate::model::version::parse_release;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    /// The host and the path.
    pub repository: String,
    pub reference: Reference,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reference {
    /// A branch, or the tag of an artifact that is no version. Merging a change may move it.
    Moving(String),
    /// The newest version in a range.
    Range(String),
    /// A commit, a digest or a version.
    Fixed(String),
}

impl Address {
    pub fn of(source: &Object) -> Self {
        Self { repository: plain_url(source.text("/spec/url")), reference: Reference::of(source) }
    }

    /// The last part of its path, which a mirror usually shares.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }
}

impl Reference {
    fn of(source: &Object) -> Self {
        let given = |field: &str| source["spec"]["ref"][field].as_str().filter(|text| !text.is_empty());
        let is_git = source.is(Kind::GIT_REPOSITORY);
        if let Some(id) = given("commit").or(given("digest")) {
            Self::Fixed(id.into())
        } else if let Some(name) = given("name") {
            name.strip_prefix("refs/heads/").map_or(Self::Fixed(name.into()), |branch| Self::Moving(branch.into()))
        } else if let Some(range) = given("semver") {
            Self::Range(range.into())
        } else if let Some(tag) = given("tag").filter(|tag| is_git || parse_release(tag).is_some()) {
            Self::Fixed(tag.into())
        } else {
            Self::Moving(given("tag").or(given("branch")).unwrap_or(if is_git { "master" } else { "latest" }).into())
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Moving(text) | Self::Range(text) | Self::Fixed(text)) = self;
        text
    }
}

pub fn plain_url(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let without_user = rest.rsplit('@').next().unwrap_or(rest);
    let (host, mut path) = without_user.split_once(['/', ':']).unwrap_or((without_user, ""));
    if let Some((port, after)) = path.split_once('/')
        && port.parse::<u16>().is_ok()
    {
        path = after;
    }
    join(host, path.trim_end_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    fn the_spellings_of_a_url_agree(
        #[values(
            "https://example.invalid/Team/fleet",
            "https://user@example.invalid/team/fleet.git/",
            "ssh://git@example.invalid:22/team/fleet.git",
            "git@example.invalid:team/fleet.git"
        )]
        url: &str,
    ) {
        assert_eq!(super::plain_url(url), "example.invalid/team/fleet");
    }
}
