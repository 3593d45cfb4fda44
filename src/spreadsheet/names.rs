//! Names for tables and columns that need quotes only if they are keywords.

use super::Sheet;
use crate::domain::name_words;

/// PostgreSQL cuts a name at 63 bytes, and a suffix may follow.
const MAX_BYTES: usize = 56;

pub fn column_names<'a>(headings: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names = Vec::new();
    for (index, heading) in headings.enumerate() {
        let spelled = heading.replace('%', " pct ").replace('#', " number ");
        let name = safe(&spelled, "column").unwrap_or_else(|| format!("column_{}", index + 1));
        names.push(unique(name, &names));
    }
    names
}

/// The first table takes the file's name, and the others add their sheet's.
pub fn name_sheets(file_name: &str, sheets: &mut [Sheet]) {
    let base = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = base.rsplit_once('.').map_or(base, |(stem, _)| stem);
    let stem = safe(stem, "file").unwrap_or_else(|| "upload".into());
    let mut names = Vec::new();
    for sheet in sheets {
        let own = if names.is_empty() {
            None
        } else {
            safe(&format!("{} {}", &stem[..stem.floor_char_boundary(MAX_BYTES / 2)], sheet.name), "file")
        };
        sheet.name = unique(own.unwrap_or_else(|| stem.clone()), &names);
        names.push(sheet.name.clone());
    }
}

fn safe(text: &str, prefix: &str) -> Option<String> {
    // Capitals after a digit or in a plural such as "IDs" do not start a word.
    let has_humps = !text.contains(' ') && text.chars().any(char::is_lowercase) && !text.ends_with("Ds");
    let mut name = name_words(&if has_humps { text.into() } else { text.to_lowercase() }).join("_");
    name.retain(|letter| letter.is_alphanumeric() || letter == '_');
    if name.chars().next()?.is_numeric() || name.starts_with("sqlite_") {
        name = format!("{prefix}_{name}");
    }
    Some(name[..name.floor_char_boundary(MAX_BYTES)].trim_end_matches('_').into())
}

fn unique(name: String, taken: &[String]) -> String {
    let (mut candidate, mut number) = (name.clone(), 1);
    while taken.contains(&candidate) {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}
