use std::fs;
use std::path::Path;

use tallybot::spreadsheet::{Hints, read};

#[test]
#[ignore = "needs ../shared"]
fn files_as_people_saved_them_give_their_rows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/files");
    let (mut right, mut refused, mut misread) = (0, Vec::new(), Vec::new());
    for line in fs::read_to_string(folder.join("manifest.jsonl")).unwrap().lines() {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        let [table] = &entry["tables"].as_array().unwrap()[..] else { continue };
        let name = entry["file"].as_str().unwrap();
        let rows = table["rows"].as_u64().unwrap() - u64::from(table["last_row_is_total"] == true);
        match read(name, &fs::read(folder.join(name)).unwrap(), Hints::default()) {
            Ok(sheets) if sheets[0].len() as u64 == rows && table["columns"] == sheets[0].columns.len() => {
                right += 1
            }
            Ok(sheets) => misread.push(sheets[0].summary()),
            Err(error) => refused.push(format!("{name}: {error}")),
        }
    }
    println!("{right} right, refused {refused:#?}, misread {misread:#?}");
    assert!(right >= 28 && misread.is_empty());
}
