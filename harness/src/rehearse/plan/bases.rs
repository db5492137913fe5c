//! The remote bases and files of a kustomization.yaml. Each that is fetched is put into the folder which names it.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::reach::Reach;
use super::remote::{Downloads, Part, Pick, Remote};
use super::revision::Revision;
use crate::model::json::texts;
use crate::model::text::decode_lossy;
use crate::model::tree::{Tree, below, join};
use crate::model::yaml;
use crate::rehearse::boundary::files::{Files, GRAFTED, MAX_FILES};
use crate::render::overlay;

/// The only file of a download that is one file.
pub const FILE: &str = "file.yaml";
/// How many remote bases may lie within each other.
pub const MAX_DEPTH: usize = 5;
const LISTS: [&str; 7] =
    ["resources", "bases", "components", "crds", "patches", "patchesJson6902", "patchesStrategicMerge"];

/// What the file at `path` would have kustomize fetch.
pub fn named_in(path: &str, tree: &Tree) -> Vec<Remote> {
    let mut kustomization = read(path, tree).unwrap_or_default();
    entries(&mut kustomization).filter_map(|entry| remote_of(entry.as_str()?)).collect()
}

/// Turns each entry that has been fetched into a local one.
pub fn graft(files: &mut Files, downloads: &Downloads) {
    let mut unread: Vec<_> = files.tree.files().map(|(path, _)| (path.to_owned(), 0)).collect();
    let mut room = MAX_FILES;
    while let Some((path, depth)) = unread.pop() {
        let Some(written) = read(&path, &files.tree).filter(|_| depth < MAX_DEPTH) else { continue };
        let mut kustomization = written.clone();
        for entry in entries(&mut kustomization) {
            let Some(remote) = entry.as_str().and_then(remote_of) else { continue };
            let Some(download) = downloads.get(&remote) else { continue };
            // Bases that name each other would multiply with each level.
            let Some(left) = room.checked_sub(download.files.tree.files().count()) else { continue };
            room = left;

            let name = format!("{GRAFTED}{:.12}", remote.key());
            let place = join(&path, &format!("../{name}"));
            files.graft(&download.files, "", &place);
            unread.extend(download.files.tree.files().map(|(inside, _)| (join(&place, inside), depth + 1)));
            *entry = join(&name, if let Part::Base { folder, .. } = &remote.part { folder } else { FILE }).into();
        }
        if kustomization != written {
            files.tree.insert(&path, kustomization.to_string());
        }
    }
}

/// The part of a repository that a build of `folder` reads. kustomize does not obey `.sourceignore`.
pub fn read_for(folder: &str, repository: Files) -> Result<Files> {
    let revision = Revision::new(repository, None);
    let mut part = Files::default();
    for path in Reach::of_path(folder, &revision).files.iter().filter(|path| !path.ends_with(".sourceignore")) {
        if let Some(content) = revision.tree().file(path) {
            part.tree.insert(path, content.clone());
            part.gaps.extend(revision.gap_at(path).map(|gap| (path.clone(), gap.clone())));
        }
    }
    part.tree.files().try_for_each(|(path, _)| require_files_within(path, &part.tree))?;
    Ok(part)
}

/// kustomize asks this of a remote base, and Flux lifts the rule only for local folders.
fn require_files_within(path: &str, tree: &Tree) -> Result<()> {
    let (kustomization, folder) = (read(path, tree).unwrap_or_default(), join(path, ".."));
    for named in texts(&kustomization).into_iter().map(|text| join(&folder, text.rsplit('=').next().unwrap_or(text))) {
        let is_outside = tree.file(&named).is_some() && below(&folder, &named).is_none();
        ensure!(!is_outside, "{path} reads {named}, and kustomize refuses a file outside the folder of a remote base");
    }
    Ok(())
}

fn read(path: &str, tree: &Tree) -> Option<Value> {
    let name = path.rsplit('/').next()?;
    let content = tree.file(path).filter(|_| overlay::FILE_NAMES.contains(&name))?;
    yaml::first_as_yaml_1_1(&decode_lossy(content)).ok()
}

fn entries(kustomization: &mut Value) -> impl Iterator<Item = &mut Value> {
    let fields = kustomization.as_object_mut().into_iter().flatten();
    let lists = fields.filter(|(key, _)| LISTS.contains(&key.as_str())).filter_map(|(_, list)| list.as_array_mut());
    lists.flatten().filter_map(|entry| if entry.is_object() { entry.get_mut("path") } else { Some(entry) })
}

fn remote_of(entry: &str) -> Option<Remote> {
    let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
    let url = with_a_scheme(address.trim_start_matches("git::"))?;
    let reference = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "ref" || key == "version");
    let (scheme, rest) = url.split_once("://")?;
    let (host, path) = rest.split_once('/')?;

    let is_a_manifest = [".yaml", ".yml", ".json"].iter().any(|extension| path.ends_with(extension));
    let is_marked_as_git = reference.is_some() || path.contains("//") || path.contains(".git") || url != address;
    if is_a_manifest || !(is_marked_as_git || scheme == "ssh" || host == "github.com") {
        return Some(Remote::new(entry, Part::File));
    }
    let (repository, folder) = path.split_at(end_of_repository(path));
    let pick = match reference {
        Some((_, id)) if id.len() == 40 && id.bytes().all(|digit| digit.is_ascii_hexdigit()) => Pick::Id(id.into()),
        Some((_, name)) => Pick::Name(name.into()),
        None => Pick::Name("HEAD".into()),
    };
    Some(Remote::new(&format!("{scheme}://{host}/{repository}"), Part::Base { pick, folder: join("", folder) }))
}

/// `None` for a local path.
fn with_a_scheme(address: &str) -> Option<String> {
    if address.contains(char::is_whitespace) {
        None
    } else if address.contains("://") {
        Some(address.into())
    } else if address.starts_with("github.com") || address.starts_with("git@") {
        Some(format!("https://{}", address.trim_start_matches("git@").replacen(':', "/", 1)))
    } else {
        None
    }
}

/// Without a mark, the repository is the first two parts of the path.
fn end_of_repository(path: &str) -> usize {
    let end_of_part = |start: usize| path[start..].find('/').map_or(path.len(), |length| start + length);
    if let Some(start) = path.find("_git/") {
        end_of_part(start + "_git/".len())
    } else if let Some(end) = path.find("//") {
        end
    } else if let Some(start) = path.find(".git/") {
        end_of_part(start)
    } else {
        path.find('/').map_or(path.len(), |first| end_of_part(first + 1))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rstest::rstest;

    use super::*;
    use crate::rehearse::plan::remote::Download;

    #[rstest]
    #[case("https://a.example/team/repo//deploy/base?ref=v1", "https://a.example/team/repo//deploy/base", "v1")]
    #[case("github.com/team/repo/deploy?timeout=90&ref=v1", "https://github.com/team/repo//deploy", "v1")]
    #[case("https://github.com/team/repo/deploy", "https://github.com/team/repo//deploy", "HEAD")]
    #[case("git@a.example:team/sub/repo.git/deploy?version=v1", "https://a.example/team/sub/repo.git//deploy", "v1")]
    #[case("ssh://git@a.example/team/repo", "ssh://a.example/team/repo", "HEAD")]
    #[case("https://a.example/org/p/_git/repo/deploy?ref=v1", "https://a.example/org/p/_git/repo//deploy", "v1")]
    #[case("https://a.example/repo.git//../../etc?ref=v1", "https://a.example/repo.git//etc", "v1")]
    #[case(
        "https://github.com/a/b/releases/download/v1/all.yaml",
        "https://github.com/a/b/releases/download/v1/all.yaml",
        "File"
    )]
    #[case("https://a.example/install", "https://a.example/install", "File")]
    fn an_entry_is_a_folder_of_a_repository_or_a_file(#[case] entry: &str, #[case] place: &str, #[case] pick: &str) {
        let remote = remote_of(entry).unwrap();
        assert_eq!(remote.to_string(), place);
        assert!(format!("{:?}", remote.part).contains(pick), "{remote:?}");
    }

    #[rstest]
    #[case("../common", Some(3))]
    #[case("../common/a.yaml", None)]
    fn a_base_may_read_another_folder_but_no_file_outside_its_own(#[case] entry: &str, #[case] files: Option<usize>) {
        let tree = Tree::of(&[
            ("deploy/kustomization.yaml", &format!("resources: [{entry}]")),
            ("common/kustomization.yaml", "resources: [a.yaml]"),
            ("common/a.yaml", ""),
            ("unread.yaml", ""),
        ]);
        let read = read_for("deploy", Files { tree, ..Files::default() });
        assert_eq!(read.ok().map(|part| part.tree.files().count()), files);
    }

    #[test]
    fn a_base_that_names_itself_ends_at_the_limit() {
        let entry = "https://a.example/team/repo.git?ref=v1";
        let tree = Tree::of(&[("kustomization.yaml", &format!("resources: ['{entry}', ../local]"))]);
        let mut files = Files { tree, ..Files::default() };
        let download =
            Download { version: String::new(), digest: String::new(), bytes: Default::default(), files: files.clone() };
        graft(&mut files, &[(remote_of(entry).unwrap(), Arc::new(download))].into());
        let unfetched = files.tree.files().filter(|(path, _)| !named_in(path, &files.tree).is_empty());
        assert_eq!((files.tree.files().count(), unfetched.count()), (MAX_DEPTH + 1, 1));
    }
}
