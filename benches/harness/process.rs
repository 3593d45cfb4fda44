//! What a process and all below it use, read from Linux's `/proc`.

use std::fs::{read_dir, read_link, read_to_string};

#[derive(Clone, Copy)]
pub struct Process(pub u32);

impl Process {
    pub fn this() -> Self {
        Self(std::process::id())
    }

    /// Of the threads that are alive, to the nanosecond.
    pub fn cpu_seconds(self) -> f64 {
        let threads = self.family().into_iter().flat_map(|process| process.per_thread("schedstat"));
        threads.filter_map(|line| line.split(' ').next()?.parse::<f64>().ok()).sum::<f64>() / 1e9
    }

    pub fn resident_megabytes(self) -> f64 {
        self.megabytes("VmRSS:")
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
