//! Tests of the cache by itself.

use std::fs::{File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use rstest::rstest;
use tempfile::TempDir;

use super::*;
use crate::tools::local::make_executable;
use crate::tools::tests::hidden;

async fn claim(cache: &Cache, name: &str) -> Claim {
    let key = Key { name: name.into(), version: "v1.0.0".into(), origin: Origin::Conda };
    cache.claim(&key, || Progress::start(&hidden(), key.to_string())).await.unwrap()
}

/// Installs an entry that must be missing, and returns its program.
async fn install(cache: &Cache, name: &str) -> PathBuf {
    let Claim::Missing(staging) = claim(cache, name).await else { panic!("{name} counts as installed") };
    fs::write(staging.contents().join(name), "sound").unwrap();
    make_executable(&staging.contents().join(name)).unwrap();
    staging.commit().await.unwrap().join(name)
}

fn backdate(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::UNIX_EPOCH)
}

#[rstest]
#[case::truncated(|path: &Path| fs::write(path, ""))]
#[case::same_size(|path: &Path| fs::write(path, "wrong").and_then(|()| backdate(path)))]
#[case::removed(|path: &Path| fs::remove_file(path))]
#[case::not_executable(|path: &Path| fs::set_permissions(path, Permissions::from_mode(0o644)))]
#[case::bad_manifest(|path: &Path| fs::write(path.with_file_name("manifest.json"), "{"))]
#[tokio::test]
async fn a_damaged_entry_is_installed_again(#[case] damage: fn(&Path) -> io::Result<()>) {
    let folder = TempDir::new().unwrap();
    let cache = Cache::within(folder.path());
    damage(&install(&cache, "flux").await).unwrap();
    assert_eq!(fs::read_to_string(install(&cache, "flux").await).unwrap(), "sound");
}

#[tokio::test]
async fn an_entry_under_another_name_is_installed_again() {
    let folder = TempDir::new().unwrap();
    let cache = Cache::within(folder.path());
    fs::rename(install(&cache, "flux").await.parent().unwrap(), cache.programs().join("etcd-v1.0.0-conda")).unwrap();
    assert!(matches!(claim(&cache, "etcd").await, Claim::Missing(_)));
}

#[tokio::test]
async fn a_new_time_alone_costs_one_hash() {
    let folder = TempDir::new().unwrap();
    let cache = Cache::within(folder.path());
    backdate(&install(&cache, "flux").await).unwrap();
    let Claim::Installed(entry) = claim(&cache, "flux").await else { panic!("the entry counts as damaged") };
    assert!(Manifest::read(&entry).unwrap().is_untouched(&entry));
}

#[tokio::test]
async fn an_interrupted_install_adds_nothing_to_the_next() {
    let folder = TempDir::new().unwrap();
    let cache = Cache::within(folder.path());
    fs::create_dir_all(cache.staging().join("flux-v1.0.0-conda/contents/half")).unwrap();
    assert!(!install(&cache, "flux").await.with_file_name("half").exists());
}

#[tokio::test]
async fn cleaning_spares_the_users_files_and_installs_under_way() {
    let folder = TempDir::new().unwrap();
    let cache = Cache::within(folder.path());
    let program = install(&cache, "flux").await;
    let Claim::Missing(under_way) = claim(&cache, "etcd").await else { panic!("etcd counts as installed") };
    let disposable = [cache.staging().join("interrupted"), cache.root().join("derived")];
    let theirs = ["derived/notes", "programs/notes", "staging/notes"].map(|name| folder.path().join(name));
    for path in disposable.iter().chain(&theirs) {
        fs::create_dir_all(path).unwrap();
    }
    symlink(folder.path().join("derived"), cache.root().join("derived/link")).unwrap();

    let cleaned = cache.clean(false).unwrap();
    assert_eq!(cleaned.removed, disposable);
    assert_eq!(cleaned.busy.len(), 1);
    assert!(program.exists());

    cache.clean(true).unwrap();
    assert!(!program.exists());
    assert!(under_way.contents().exists() && theirs.iter().all(|path| path.exists()));
}
