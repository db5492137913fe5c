//! An etcd folder that already holds Flux, made once for each set of programs and then copied.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

use super::ControlPlane;
use crate::lab::workspace::dir::LabDir;
use crate::lab::{Activity, Programs};
use crate::tools;

/// Part of every seed's name. Raise it when `ControlPlane::prepare` installs something else.
const RECIPE: u32 = 1;

pub async fn copy_to(target: &Path, own: &tools::ControlPlane, programs: &Programs, activity: &Activity) -> Result<()> {
    static PREPARING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

    let seed = programs.derived.join(format!("etcd-{RECIPE}-{:.16}", programs.cluster_fingerprint));
    if !seed.exists() && !programs.can_keep_derived {
        let lab = LabDir::create()?;
        ControlPlane::prepare(own, programs, lab.path(), activity).await?;
        return copy_tree(&lab.path().join("etcd"), target).context("cannot copy etcd's folder into the lab");
    }
    if !seed.exists() {
        activity.wait_for("Flux to be installed, once for these versions");
        let _one_at_a_time = PREPARING.lock().await;
        if !seed.exists() {
            prepare(&seed, own, programs, activity).await?;
        }
    }
    copy_tree(&seed, target).with_context(|| format!("cannot copy {} into the lab", seed.display()))
}

async fn prepare(seed: &Path, own: &tools::ControlPlane, programs: &Programs, activity: &Activity) -> Result<()> {
    let lab = LabDir::create()?;
    ControlPlane::prepare(own, programs, lab.path(), activity).await?;
    let publish = || {
        fs::create_dir_all(&programs.derived)?;
        let staging = tempfile::tempdir_in(&programs.derived)?;
        copy_tree(&lab.path().join("etcd"), staging.path())?;
        // Another user may run from this cache, as in a container.
        fs::set_permissions(staging.path(), fs::metadata(&programs.derived)?.permissions())?;
        // Another process may have been quicker, with the same result.
        fs::rename(staging.path(), seed).or_else(|error| if seed.exists() { Ok(()) } else { Err(error) })
    };
    publish().with_context(|| format!("cannot write {}", seed.display()))
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (source, target) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if source.is_dir() {
            copy_tree(&source, &target)?;
        } else if source.extension().is_some_and(|extension| extension == "wal") {
            copy_log(&source, &target)?;
        } else if source.extension().is_none_or(|extension| extension != "tmp") {
            // `fs::copy` would hand etcd the permissions of a read-only cache.
            io::copy(&mut fs::File::open(source)?, &mut fs::File::create(target)?)?;
        }
    }
    Ok(())
}

/// etcd pads its log to 64 MB with zeros. A hole reads the same and costs nothing.
fn copy_log(source: &Path, target: &Path) -> io::Result<()> {
    use io::{Read, Write};

    static PADDING: [u8; 1 << 20] = [0; 1 << 20];
    let (source, mut target) = (fs::File::open(source)?, fs::File::create(target)?);
    loop {
        let mut block = Vec::with_capacity(PADDING.len());
        (&source).take(PADDING.len() as u64).read_to_end(&mut block)?;
        if PADDING.starts_with(&block) {
            return target.set_len(source.metadata()?.len());
        }
        target.write_all(&block)?;
    }
}
