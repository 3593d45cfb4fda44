//! Paths in the settings, which no shell has expanded.

use std::path::{Path, PathBuf};

pub fn sqlite_path(url: &str) -> Option<&str> {
    url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:"))
}

/// A relative path starts in `folder`, and one with `~` in the home folder.
pub(super) fn resolve(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    match (path.as_ref().strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

/// The same for the file that a database's URL names, if it names one.
pub(super) fn resolve_url(folder: &Path, url: &str) -> String {
    sqlite_path(url)
        .map_or_else(|| url.to_owned(), |path| format!("sqlite:{}", resolve(folder, path).display()))
}
