//! Makes this program a plugin of the flux CLI.

use std::path::PathBuf;
use std::{env, fs};

use super::error::{Error, IoContext, Result};

/// The CLI offers each `flux-NAME` in its plugin folder as `flux NAME`.
const NAME: &str = "flux-quake";

/// Returns the link. An earlier link is replaced, and any other file is kept.
pub fn link() -> Result<PathBuf> {
    let chosen = env::var_os("FLUXCD_PLUGINS").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(env::home_dir()?.join(".fluxcd/plugins")));
    let folder = folder.ok_or_else(|| Error::unusable("this user", "has no home folder; set FLUXCD_PLUGINS"))?;
    let (program, link) = (env::current_exe().at("this program")?, folder.join(NAME));
    if link.is_symlink() {
        fs::remove_file(&link).at(&link)?;
    }
    fs::create_dir_all(&folder).and_then(|()| std::os::unix::fs::symlink(program, &link)).at(&link)?;
    Ok(link)
}

/// What the user has typed to start this program.
pub fn called_as() -> &'static str {
    let is_plugin = env::args_os().next().is_some_and(|program| PathBuf::from(program).ends_with(NAME));
    if is_plugin { "flux quake" } else { "fluxquake" }
}
