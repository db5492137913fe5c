//! How many labs this machine can run side by side.

use crate::model::backend::Backend;

/// A run spends about half its time waiting, so a core can serve two.
pub fn default_jobs(backend: Backend) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, Into::into);
    let (for_cores, mebibytes_each) = match backend {
        Backend::Embedded => (cores * 2, 900),
        Backend::Kind => (cores.min(4), 2500),
    };
    available_mebibytes().map_or(for_cores, |available| for_cores.min(available / mebibytes_each)).max(1)
}

/// The machine's free memory, or the limit of this container if that is less.
fn available_mebibytes() -> Option<usize> {
    let read = |path| std::fs::read_to_string(path).ok();
    let kibibytes: usize =
        read("/proc/meminfo")?.split("MemAvailable:").nth(1)?.split_whitespace().next()?.parse().ok()?;
    let limit = read("/sys/fs/cgroup/memory.max").and_then(|bytes| bytes.trim().parse::<usize>().ok());
    Some((kibibytes >> 10).min(limit.unwrap_or(usize::MAX) >> 20))
}
