//! The files of a commit or an artifact, in memory.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

/// Paths are relative and joined with `/`. The root is the empty path.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    files: BTreeMap<String, Bytes>,
    /// A folder outlasts its files: to Flux an empty path declares nothing, and a missing one is an error.
    folders: BTreeSet<String>,
}

impl Tree {
    pub fn insert(&mut self, path: &str, content: impl Into<Bytes>) {
        self.insert_parents(path);
        self.files.insert(path.into(), content.into());
    }

    /// Adds the folders that lead to `path`.
    pub fn insert_parents(&mut self, path: &str) {
        self.folders.extend(path.match_indices('/').map(|(end, _)| path[..end].to_owned()));
    }

    pub fn file(&self, path: &str) -> Option<&Bytes> {
        self.files.get(path)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.files.iter().map(|(path, content)| (path.as_str(), content))
    }

    /// The paths of the files below a folder, as seen from there. It does not look at any others.
    pub fn files_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    pub fn has_folder(&self, path: &str) -> bool {
        path.is_empty() || self.folders.contains(path)
    }

    /// Only what `keep` accepts, which is told each path and whether it is a folder.
    #[must_use]
    pub fn filtered(&self, keep: impl Fn(&str, bool) -> bool) -> Self {
        let mut kept = Self::default();
        self.files()
            .filter(|(path, _)| keep(path, false))
            .for_each(|(path, content)| kept.insert(path, content.clone()));
        self.folders.iter().filter(|path| keep(path, true)).for_each(|path| kept.insert_parents(&format!("{path}/")));
        kept
    }

    /// Copies the file or the folder `from` of another tree to `to`.
    pub fn graft(&mut self, other: &Self, from: &str, to: &str) {
        let moved = |path: &str| Some(join(to, below(from, path)?));
        for (path, content) in other.files() {
            moved(path).inspect(|path| self.insert(path, content.clone()));
        }
        let folders = other.folders().chain([""]).filter_map(moved);
        folders.filter(|path| !path.is_empty()).for_each(|path| self.insert_parents(&format!("{path}/")));
    }

    /// Each comes before those inside it.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(String::as_str)
    }

    pub fn to_tar(&self) -> std::io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(Vec::new());
        let folders = self.folders().map(|path| (path, &[][..], tar::EntryType::Directory));
        let files = self.files().map(|(path, content)| (path, &content[..], tar::EntryType::Regular));
        for (path, content, kind) in folders.chain(files) {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(0o755);
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, path, content)?;
        }
        archive.into_inner()
    }
}

/// `relative` as seen from the folder `base`. As in Flux, `..` stops at the root.
pub fn join(base: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in base.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// What is left of `path` after `folder`, if it is that folder or inside it.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The folders that lead to the path, the outermost first. The top is not among them.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

#[cfg(test)]
impl Tree {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let mut tree = Self::default();
        files.iter().for_each(|(path, text)| tree.insert(path, text.to_string()));
        tree
    }

    pub fn paths(&self) -> Vec<&str> {
        self.files().map(|(path, _)| path).collect()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("", "x", &["x/lib/a", "x/library/b"])]
    #[case("lib", "x/y", &["x/y/a"])]
    #[case("lib", "", &["a"])]
    #[case("lib/a", "x/renamed", &["x/renamed"])]
    fn grafts_a_tree_a_folder_or_a_file(#[case] from: &str, #[case] to: &str, #[case] expected: &[&str]) {
        let mut tree = Tree::default();
        tree.graft(&Tree::of(&[("lib/a", ""), ("library/b", "")]), from, to);
        assert_eq!(tree.paths(), expected);
        assert!(tree.folders().all(|folder| tree.file(folder).is_none()));
    }

    #[test]
    fn a_folder_has_no_file_of_a_neighbour_with_a_like_name() {
        let tree = Tree::of(&["lib-x/a", "lib.yaml", "lib/a", "lib/b/c", "library/d"].map(|path| (path, "")));
        assert_eq!(Vec::from_iter(tree.files_in("lib")), ["a", "b/c"]);
        assert_eq!(Vec::from_iter(tree.files_in("")), tree.paths());
    }

    #[test]
    fn a_path_cannot_leave_the_root() {
        assert_eq!([join("a/b", "../c"), join("a", "../../etc"), join("", "/./a/")], ["a/c", "etc", "a"]);
    }
}
