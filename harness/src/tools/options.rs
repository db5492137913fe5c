//! The flags that say where programs come from and where they are kept.

use std::path::{Path, PathBuf};

use reqwest::Url;

use super::download::is_loopback;
use crate::model::text::path_word;
use crate::model::version::Controller;

/// How programs are installed.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
#[group(id = "programs")]
pub struct Options {
    /// Where installed programs are kept [default: fluxquake in your cache folder]
    #[arg(long, global = true, help_heading = HEADING, value_name = "DIR", env = "FLUXQUAKE_CACHE")]
    pub cache: Option<PathBuf>,

    /// Where missing programs come from
    #[arg(long, global = true, help_heading = HEADING, value_name = "WHERE", env = "FLUXQUAKE_INSTALL_FROM")]
    #[arg(value_enum, default_value_t)]
    pub install_from: InstallFrom,

    /// Fetch release files and release images from URL/HOST/PATH
    #[arg(long, global = true, help_heading = HEADING, value_name = "URL", env = "FLUXQUAKE_RELEASE_MIRROR")]
    #[arg(value_parser = parse_mirror, hide_short_help = true, hide_env_values = true)]
    pub release_mirror: Option<Url>,

    /// A file or folder with a controller's CRDs, such as kustomize=config/crd/bases
    #[arg(long, global = true, help_heading = HEADING, value_name = "C=PATH", value_parser = parse_crds)]
    pub crds: Vec<(Controller, PathBuf)>,

    /// Use this etcd program
    #[arg(long, global = true, help_heading = HEADING, value_name = "PATH")]
    pub etcd: Option<PathBuf>,
}

const HEADING: &str = "Programs";

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InstallFrom {
    /// The official releases, or packages if their host cannot be reached
    #[default]
    Auto,
    /// conda-forge, and Go modules for the controllers
    Packages,
    /// The projects' official release files and images
    Releases,
}

impl Options {
    /// Those that change what a cluster is made of, as words for a shell.
    pub(super) fn cluster_flags(&self, with_own_crds: &[Controller]) -> Vec<String> {
        let etcd = self.etcd.iter().map(|path| format!("--etcd {}", path_word(path)));
        let used = self.crds.iter().filter(|(owner, _)| !with_own_crds.contains(owner));
        let crds = used.map(|(owner, path)| format!("--crds {}={}", owner.component(), path_word(path)));
        etcd.chain(crds).collect()
    }

    pub(super) fn crds_of(&self, controller: Controller) -> Option<&Path> {
        self.crds.iter().rfind(|(owner, _)| *owner == controller).map(|(_, path)| path.as_path())
    }
}

fn parse_crds(text: &str) -> Result<(Controller, PathBuf), &'static str> {
    const USAGE: &str = "write kustomize=PATH, source=PATH or helm=PATH";
    let (name, path) = text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or(USAGE)?;
    let controller = Controller::ALL.into_iter().find(|c| c.component().name() == name).ok_or(USAGE)?;
    Ok((controller, path.into()))
}

/// Checksums come from the same server as the files, so only TLS vouches for either.
fn parse_mirror(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => Err("a mirror's URL cannot hold a login"),
        Ok(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => Ok(url),
        _ => Err("write an https:// URL; http:// is for loopback only"),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://mirror.example/flux", true)]
    #[case("http://127.0.0.1:8080", true)]
    #[case("http://[::1]:8080", true)]
    #[case("http://localhost", true)]
    #[case("http://localhost.example", false)]
    #[case("https://me:secret@mirror.example", false)]
    #[case("mirror.example", false)]
    fn a_mirror_needs_tls_or_loopback(#[case] url: &str, #[case] accepted: bool) {
        assert_eq!(parse_mirror(url).is_ok(), accepted);
    }

    #[rstest]
    #[case("source=a=b", Some((Controller::Source, "a=b".into())))]
    #[case("flux=crds", None)]
    #[case("kustomize=", None)]
    #[case("crds", None)]
    fn crds_name_a_controller(#[case] text: &str, #[case] expected: Option<(Controller, PathBuf)>) {
        assert_eq!(parse_crds(text).ok(), expected);
    }
}
