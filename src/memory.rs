//! Keeps glibc's allocator from holding on to memory that Tally has freed. Others need no help.

/// By default each thread gets a heap of its own, and each heap stays as large as its largest result.
pub fn share_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        // SAFETY: `mallopt` has no preconditions, and takes the allocator's own locks.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, cores as libc::c_int) };
    }
}

/// Free blocks between ones in use are otherwise kept for ever.
pub fn give_back_unused() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions, and takes the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
