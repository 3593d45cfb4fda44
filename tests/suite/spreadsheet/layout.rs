use tallybot::spreadsheet::{FileError, Hints, LeftOut, Note, read};

use super::{lines, names, sheet, try_read};

#[track_caller]
fn assert_table(file: &str, columns: &[&str], rows: usize) {
    let sheet = sheet(file);
    assert_eq!((names(&sheet), sheet.len()), (columns.to_vec(), rows), "{file}\n{}", sheet.summary());
}

#[test]
fn titles_and_footnotes_are_left_out_and_counted() {
    let sheet = sheet(
        "Sales, by town\n\ntown;units;price\nAyr;1;2\n\nEly;30;4\nRye;5;60\n\nSource: the till\n* rounded\n",
    );
    assert_eq!(lines(&sheet), ["Ayr|1|2", "Ely|30|4", "Rye|5|60"]);
    assert_eq!(
        sheet.summary(),
        "Read 3 rows and 3 columns as data. Left out 1 title line, 2 footnotes and 1 blank row."
    );
    assert_table(
        "Account:,123\nPeriod:,May\n\nday,payee,sum\n2024-05-01,Bo,5\n2024-05-02,Cy,7\n",
        &["day", "payee", "sum"],
        2,
    );
    assert_table(
        "Account,123\nday,payee,sum\n2024-05-01,Bo,5\n2024-05-02,Cy,7\n",
        &["day", "payee", "sum"],
        2,
    );
    assert_table("Monthly report,May\nname,units,price\nBo,5,1\nCy,7,9\n", &["name", "units", "price"], 2);
    assert_table("Lapsed customers\n\nid\n5\n9\n(2 rows)\n", &["id"], 2);
}

#[test]
fn sparse_rows_and_lists_of_names_lose_nothing() {
    assert_table("name,city,age\nAnn,Ayr,31\nBo,Ely,40\nCy Young,,\n", &["name", "city", "age"], 3);
    assert_table("name,note\nAnn,\nBo,late\nCy,\nDi,\n", &["name", "note"], 4);
    assert_table("Company name\nAcme Ltd\nThe Very Long Company Of Ayr\n", &["company_name"], 2);
    assert_table("name\nSmith, John\nLee, Ann\n", &["name"], 2);
    assert_table("amount\n1,5\n2,25\n", &["amount"], 2);
    assert_table("name,units\nAnn,pending\nBo,4\nCy,9\n", &["name", "units"], 3);
    assert_table("name,city\nAnn,Ayr\n\nBo,Ely\nCy,Rye\n", &["name", "city"], 3);
    assert_table("id,tags\n1,a;b\n2,c;d\n", &["id", "tags"], 2);
}

#[test]
fn headers_of_two_lines_are_joined() {
    let quarters = ["town", "q1_units", "q1_price", "q2_units", "q2_price"];
    assert_table(",Q1,,Q2,\ntown,units,price,units,price\nAyr,1,2,3,4\nEly,5,6,7,9\n", &quarters, 2);
    assert_table("town,Q1,,Q2,\n,units,price,units,price\nAyr,1,2,3,4\nEly,5,6,7,9\n", &quarters, 2);
    assert_table("item,weight\n,(kg)\nnail,2\nsaw,9\n", &["item", "weight_kg"], 2);
    assert_table("town,2022,2023\nAyr,15,20\nEly,7,9\n", &["town", "column_2022", "column_2023"], 2);
}

#[test]
fn a_file_without_a_header_keeps_its_first_row() {
    for file in [
        "1001\n1002\n1003\n",
        "a@x.org\nb@x.org\nc@x.org\n",
        "C-01\nC-02\nC-03\n",
        "Ann,5\nBo,7\nCy,1\n",
        "Ann,2001,2003\nBo,1990,1994\nCy,2010,2011\n",
    ] {
        let sheet = sheet(file);
        assert_eq!((sheet.len(), &sheet.notes[..]), (3, &[Note::NoHeader][..]), "{file}");
    }
    assert_eq!(sheet("Ann\nBo\nCy\n").notes, [Note::AssumedHeader]);
}

#[test]
fn a_repeated_header_is_left_out_and_another_starts_a_table() {
    let paged = sheet("id,units\n1,5\n2,7\n\nid,units\n4,9\n");
    assert_eq!(
        (paged.len(), paged.left_out),
        (3, LeftOut { repeated_headers: 1, blank_rows: 1, ..LeftOut::default() })
    );
    let stacked = try_read("id,units\n1,5\n2,7\n\nPrices\nitem,price\nsaw,9\n").unwrap();
    let found: Vec<_> =
        stacked.iter().map(|sheet| (sheet.name.as_str(), names(sheet), sheet.len())).collect();
    assert_eq!(found, [("data", vec!["id", "units"], 2), ("data_2", vec!["item", "price"], 1)]);
}

#[test]
fn ragged_rows_are_kept_and_long_ones_are_reported() {
    let ragged = sheet("name,city,age\nAnn,Ayr,31\nBo,Ely\nCy,Rye,Kent,40\nDi,Ayr,22\n");
    assert_eq!(lines(&ragged), ["Ann|Ayr|31|", "Bo|Ely||", "Cy|Rye|Kent|40", "Di|Ayr|22|"]);
    assert!(ragged.notes.contains(&Note::LongRows { rows: 1 }));
    assert_table("\"x\",\"y\"\n\"a\",1,2\n\"b\",3,5\n", &["column_1", "x", "y"], 2);
}

#[test]
fn a_stray_quote_does_not_swallow_rows() {
    assert_eq!(try_read("id,name\n1,\"Ann\n2,Bo\n3,Cy\n").unwrap_err(), FileError::UnclosedQuote { line: 2 });
    assert!(try_read("id,name\n1,\"Ann\n2,\"Bo\"\n3,Cy\n").is_err());
    assert_eq!(
        lines(&sheet("id,name\n1,\"A \"\"b\"\"\nc\"\n2,12\" pipe\n")),
        ["1|A \"b\"\nc", "2|12\" pipe"]
    );
}

#[test]
fn names_are_safe_in_sql() {
    let file = "Order,CustomerID,Größe (m),名前,a,A,\"x\"\"; drop\",%\n1,2,3,4,5,6,7,8\n";
    let sheets = read("in/2024 Q1.final.csv", file.as_bytes(), Hints::default()).unwrap();
    assert_eq!(sheets[0].name, "file_2024_q1_final");
    assert_eq!(names(&sheets[0]), ["order", "customer_id", "größe_m", "名前", "a", "a_2", "x_drop", "pct"]);
}
