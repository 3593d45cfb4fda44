//! What a process and all below it use, read from Linux's `/proc`.

use std::fs::{read_dir, read_link, read_to_string};

#[derive(Clone, Copy)]
pub struct Process(pub u32);

impl Process {
    pub fn this() -> Self {
        Self(std::process::id())
    }

    pub fn cpu_seconds(self) -> f64 {
        let seconds = |Self(id)| {
            let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
            // SAFETY: each call only writes through the pointer that it is given.
            unsafe {
                if libc::clock_getcpuclockid(id as libc::pid_t, &mut clock) == 0 {
                    libc::clock_gettime(clock, &mut time);
                }
            }
            time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
        };
        self.family().into_iter().map(seconds).sum()
    }

    pub fn resident_megabytes(self) -> f64 {
        self.megabytes("VmRSS:")
    }

    /// Without the pages of programs and files, which the system can drop and read again.
    pub fn private_megabytes(self) -> f64 {
        self.megabytes("RssAnon:")
    }

    pub fn peak_megabytes(self) -> f64 {
        self.megabytes("VmHWM:")
    }

    pub fn threads(self) -> usize {
        self.per_thread("comm").len()
    }

    /// Open files, and how many of them are sockets.
    pub fn handles(self) -> (usize, usize) {
        let entries = read_dir(format!("/proc/{}/fd", self.0)).into_iter().flatten().flatten();
        let targets: Vec<_> = entries.filter_map(|entry| read_link(entry.path()).ok()).collect();
        let sockets = targets.iter().filter(|target| target.to_string_lossy().starts_with("socket:"));
        (targets.len(), sockets.count())
    }

    fn megabytes(self, field: &str) -> f64 {
        let kilobytes = |Self(id)| {
            let status = read_to_string(format!("/proc/{id}/status")).ok()?;
            status.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok()
        };
        self.family().into_iter().filter_map(kilobytes).sum::<f64>() / 1024.0
    }

    fn family(self) -> Vec<Self> {
        let children = self.per_thread("children").join(" ");
        let children = children.split_whitespace().filter_map(|child| child.parse().ok()).map(Self);
        children.flat_map(Self::family).chain([self]).collect()
    }

    fn per_thread(self, file: &str) -> Vec<String> {
        let threads = read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten().flatten();
        threads.filter_map(|thread| read_to_string(thread.path().join(file)).ok()).collect()
    }
}
