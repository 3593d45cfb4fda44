//! `--file`, and `--xlsx`.

use std::path::PathBuf;

use crate::config::ConfigError;
use crate::domain::Upload;
use crate::spreadsheet;

#[derive(clap::Args, Default)]
pub struct Files {
    /// A CSV, spreadsheet or Parquet file, as a table named after it. May be repeated
    #[arg(long = "file", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Settles a file that can be read in two ways
    #[arg(long, requires = "paths", value_parser = ["day-first", "month-first", "decimal-comma", "decimal-point"])]
    reading: Vec<String>,
}

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Export {
    /// Also write the answer as an Excel workbook
    #[arg(long)]
    pub xlsx: bool,
}

impl Files {
    pub fn read(&self) -> Result<Vec<Upload>, ConfigError> {
        let read = |path: &PathBuf| {
            let file = spreadsheet::open(path)
                .map_err(|error| ConfigError(format!("--file {}: {error}", path.display())))?;
            Ok(Upload { reading: self.reading.join(" "), ..file })
        };
        self.paths.iter().map(read).collect()
    }
}
