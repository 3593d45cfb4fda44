use fastrand::Rng;
use tallybot::spreadsheet::Note;

use super::sheet;

const HEADER: &str = "name,town,units,price\n";
const ROWS: &str = "Ann,Ayr,12,10.25\nBo,Ely,30,7.5\nCy,Rye,5,100\n";

fn totals_in(rows: &str) -> usize {
    sheet(format!("{HEADER}{rows}")).left_out.total_rows
}

#[test]
fn a_row_of_sums_is_left_out_whatever_its_label() {
    for total in
        ["Total,,47,117.75", ",,47,117.75", "Everyone,All,47,117.75", "Summe,,47,39.25", "Grand total:,,,118"]
    {
        assert_eq!(totals_in(&format!("{ROWS}{total}\n")), 1, "{total}");
    }
    assert_eq!(totals_in(&format!("Total,,47,117.75\n{ROWS}")), 1);
    assert_eq!(totals_in(&format!("{ROWS}\nTotal,,47,117.75\n\nSource: the till\n")), 1);
}

#[test]
fn a_footer_of_statistics_is_left_out_and_a_person_called_max_is_not() {
    let (total, average) = ("Total,,47,117.75\n", "Average,,15.7,39.25\n");
    assert_eq!(totals_in(&format!("{ROWS}{total}{average}Max,,30,100\n")), 3);
    assert_eq!(totals_in(&format!("{ROWS}{average}{total}")), 2);
    assert_eq!(totals_in(&format!("{ROWS}Max,Ayr,30,100\nAverage,Ely,3,9\n")), 0);
}

#[test]
fn subtotals_are_left_out_with_their_total() {
    let rows = format!("{ROWS}North total,,47,117.75\nDi,Ayr,3,2\nSouth total,,3,2\nTotal,,50,119.75\n");
    assert_eq!(totals_in(&rows), 3);
}

#[test]
fn a_total_does_not_change_the_type_of_its_column() {
    let sheet = sheet("id,units\n1,5\n2,7\nTotal,12\n");
    assert!(sheet.columns[0].kind.is_number() && sheet.notes.is_empty(), "{sheet:?}");
}

#[test]
fn a_name_is_not_a_total() {
    assert_eq!(totals_in(&format!("{ROWS}Total Energies,Paris,8,20\n")), 0);
    assert_eq!(sheet("name,units\na,1\nb,2\nc,3\nTotal Energies,6\n").len(), 4);
    let round = sheet("name,units\na,100\nb,200\nc,300\nd,600\n");
    assert_eq!((round.len(), round.notes), (4, vec![Note::LastRowSumsOthers]));
}

#[test]
fn doubtful_totals_are_reported() {
    assert_eq!(sheet(format!("{HEADER}{ROWS}Total,Paris,8,20\n")).notes, [Note::UnprovedTotals { rows: 1 }]);
    assert_eq!(sheet(format!("{HEADER}{ROWS}Total,,90,300\n")).notes, [Note::TotalDiffers]);
    assert_eq!(sheet(format!("{HEADER}Britain,All,47,117.75\n{ROWS}")).notes, [Note::FirstRowSumsOthers]);
}

/// A table of random figures that ends in a row called `label`, which has their sums if `is_total`.
fn random_table(random: &mut Rng, label: &str, is_total: bool) -> String {
    let (columns, largest) = (random.usize(1..4), [5, 100, 100_000][random.usize(..3)]);
    let mut rows: Vec<Vec<u32>> = Vec::new();
    rows.resize_with(random.usize(4..14), || (0..columns).map(|_| random.u32(1..=largest)).collect());
    let last = rows.pop().unwrap();
    let sums = (0..columns).map(|column| rows.iter().map(|row| row[column]).sum()).collect();
    let line = |name: &str, row: &[u32]| {
        row.iter().fold(name.to_owned(), |line, figure| format!("{line},{figure}")) + "\n"
    };
    let body: String = rows.iter().map(|row| line("Acme", row)).collect();
    format!(
        "{}\n{body}{}",
        &"name,a,b,c"[..4 + 2 * columns],
        line(label, &if is_total { sums } else { last })
    )
}

#[test]
fn random_totals_are_caught_and_random_rows_are_kept() {
    let mut random = Rng::with_seed(21);
    let mut left_out = |label: &str, is_total: bool| {
        (0..500).filter(|_| sheet(random_table(&mut random, label, is_total)).left_out.total_rows > 0).count()
    };
    let caught = ["Total", "", "Everyone"].map(|label| left_out(label, true));
    let false_alarms = ["Total Energies", "Total", "", "Zed"].map(|label| left_out(label, false));
    println!("of 500 each: caught {caught:?}, false alarms {false_alarms:?}");
    assert!(caught[0] == 500 && caught[1] >= 490 && caught[2] >= 300, "{caught:?}");
    assert!(false_alarms.iter().sum::<usize>() <= 3, "{false_alarms:?}");
}
