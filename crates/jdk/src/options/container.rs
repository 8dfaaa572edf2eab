//! How much of the machine the process may use, by its control groups (version 1 or 2) and its affinity.

use std::fs;
use std::path::{Path, PathBuf};

/// Bytes of memory: the machine's, or the tightest limit of a control group.
pub(crate) fn memory() -> usize {
    memory_limit().map_or(physical_memory(), |limit| limit.min(physical_memory()))
}

/// Processors: those of the affinity mask, or the tightest quota of a control group, rounded up.
pub(crate) fn processors() -> usize {
    processor_quota().map_or(scheduled_processors(), |quota| quota.clamp(1, scheduled_processors()))
}

/// Whether a control group limits memory or processors.
pub(crate) fn is_limited() -> bool {
    memory() < physical_memory() || processor_quota().is_some()
}

pub(crate) fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(crate) fn scheduled_processors() -> usize {
    // SAFETY: an all-zero set is valid, and the size is the set's own.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set) as usize,
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as usize,
        }
    }
}

fn memory_limit() -> Option<usize> {
    tightest("memory", |group| read(group, "memory.max").or_else(|| read(group, "memory.limit_in_bytes"))?.parse().ok())
}

fn processor_quota() -> Option<usize> {
    tightest("cpu", |group| {
        let (quota, period) = match read(group, "cpu.max") {
            Some(both) => both.split_once(' ').map(|(quota, period)| (quota.to_owned(), period.to_owned()))?,
            None => (read(group, "cpu.cfs_quota_us")?, read(group, "cpu.cfs_period_us")?),
        };
        Some(quota.parse::<usize>().ok()?.div_ceil(period.parse::<usize>().ok()?.max(1)))
    })
}

/// The least `limit` of the process's group and its ancestors. A container may see only the topmost folder.
fn tightest(controller: &str, limit: impl Fn(&Path) -> Option<usize>) -> Option<usize> {
    let (mount, group) = group_of(&fs::read_to_string("/proc/self/cgroup").ok()?, controller)?;
    mount.join(group).ancestors().take_while(|folder| folder.starts_with(&mount)).filter_map(limit).min()
}

/// Where the controller's hierarchy is mounted, and the group's path within it.
fn group_of(memberships: &str, controller: &str) -> Option<(PathBuf, PathBuf)> {
    let entries = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let (controllers, group) = entries()
        .find(|(controllers, _)| controllers.split(',').any(|name| name == controller))
        .or_else(|| entries().find(|(controllers, _)| controllers.is_empty()))?;
    Some((Path::new("/sys/fs/cgroup").join(controllers), group.into()))
}

fn read(group: &Path, file: &str) -> Option<String> {
    Some(fs::read_to_string(group.join(file)).ok()?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_group_in_either_version() {
        let check = |memberships, expected: Option<(&str, &str)>| {
            assert_eq!(group_of(memberships, "cpu"), expected.map(|(mount, group)| (mount.into(), group.into())));
        };
        check("0::/a/b\n", Some(("/sys/fs/cgroup", "a/b")));
        check("0::/\n", Some(("/sys/fs/cgroup", "")));
        check("5:cpuset:/x\n4:cpu,cpuacct:/y\n0::/z\n", Some(("/sys/fs/cgroup/cpu,cpuacct", "y")));
        check("5:cpuset:/x\n", None);
    }
}
