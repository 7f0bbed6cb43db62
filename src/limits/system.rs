//! What the system says of this process's memory: how much it has, and how much it may have.

use std::path::Path;
use std::sync::LazyLock;

/// The resident size of this process in bytes, or 0 where the system does not tell.
pub fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

/// The memory limit of a job that is given none.
///
/// It is nine tenths of what the machine and the cgroup have at the start, which leaves the system
/// room to live. Of a limited address space it is two thirds, since stacks and the unused ends of
/// vectors take their part without being resident.
pub fn default_memory() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        let membership = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let cgroup = cgroup_limit(&membership, Path::new("/sys/fs/cgroup"));
        let physical = [available_memory(), cgroup].map(|bytes| bytes.map(|bytes| bytes / 10 * 9));
        let mapped = address_space().map(|bytes| bytes / 3 * 2);
        physical.into_iter().chain([mapped]).flatten().min().unwrap_or(u64::MAX)
    });
    *BYTES
}

fn available_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.available_memory()).filter(|&bytes| bytes > 0)
}

/// The least memory limit of the process's cgroup and of those above it.
///
/// `membership` is the text of `/proc/self/cgroup`, with lines such as `0::/job/step` (version 2)
/// or `4:memory:/job/step` (version 1). A group without a limit file is passed over: the controller
/// may be enabled only higher up, and a container sees its own group as `root`. `sysinfo` gives no
/// limit at all in the first case.
fn cgroup_limit(membership: &str, root: &Path) -> Option<u64> {
    let mut limits = Vec::new();
    for line in membership.lines() {
        let fields: Vec<_> = line.splitn(3, ':').collect();
        let [_, controllers, group] = fields[..] else { continue };
        let files: &[&str] = match controllers {
            "" => &["memory.max", "memory.high"],
            _ if controllers.split(',').any(|name| name == "memory") => &["memory.limit_in_bytes"],
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = root.join(controllers).join(group);
            let read = |file| std::fs::read_to_string(folder.join(file)).ok();
            // No limit is written `max`.
            limits.extend(files.iter().filter_map(|file| read(file)?.trim().parse::<u64>().ok()));
        }
    }
    limits.into_iter().min()
}

/// The bytes that the process may map, if `ulimit -v` or `ulimit -d` limits that.
pub fn address_space() -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, getrlimit};

        static BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
            let limits = [Resource::As, Resource::Data].map(|kind| getrlimit(kind).current);
            limits.into_iter().flatten().min()
        });
        *BYTES
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// The address space that large blocks may still take. A sixteenth is kept for small ones.
pub(super) fn spare_address_space() -> u64 {
    let Some(limit) = address_space() else { return u64::MAX };
    let mapped = memory_stats::memory_stats().map_or(0, |stats| stats.virtual_mem as u64);
    (limit - limit / 16).saturating_sub(mapped)
}

/// The processor time that all threads of this process have used.
pub(crate) fn processor_time() -> std::time::Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime)
        .try_into()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(membership: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{contents}\n")).unwrap();
        }
        cgroup_limit(membership, root.path())
    }

    #[test]
    fn the_least_limit_above_the_process_holds() {
        let files = [
            ("slurm/memory.max", "900"),
            ("slurm/job/memory.max", "500"),
            ("slurm/job/step/memory.max", "max"),
            ("slurm/other/memory.max", "100"),
            ("unit/memory.high", "300"),
        ];
        assert_eq!(limit("0::/slurm/job/step/task\n", &files), Some(500));
        assert_eq!(limit("0::/unit\n", &files), Some(300));
        assert_eq!(limit("0::/\n", &files), None);
    }

    #[test]
    fn version_1_has_a_tree_for_each_controller() {
        let files = [
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/job/memory.limit_in_bytes", "700"),
            ("memory/other/memory.limit_in_bytes", "100"),
        ];
        assert_eq!(limit("5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n", &files), Some(700));
    }

    #[test]
    fn a_container_finds_its_limit_at_the_root() {
        assert_eq!(limit("0::/docker/1f2e\n", &[("memory.max", "400")]), Some(400));
    }
}
