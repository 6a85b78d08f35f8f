//! The screen saves time and costs next to no detection.

use promptsieve::{Hook, Pattern, PatternSet, Verdict};
use serde_json::json;

use crate::common::{CLEAN, builder, scanner};
use crate::rows::{self, Row, is_caught, scan_all};

fn attacks() -> Vec<Row> {
    let all = rows::english().into_iter().chain(rows::translated());
    all.filter(|row| row.is_attack()).collect()
}

#[test]
fn it_loses_at_most_one_attack_in_a_hundred() {
    let attacks = attacks();
    let caught =
        |reports: Vec<promptsieve::Report>| reports.iter().filter(|r| r.verdict != Verdict::Allow).count();
    let full = caught(scan_all(&builder().screen(false).build().unwrap(), &attacks));
    let screened = caught(scan_all(scanner(), &attacks));
    assert!(full > 300 && screened * 100 >= full * 99, "{screened} of {full}");
}

#[test]
fn it_never_hides_a_match_with_a_users_pattern() {
    let mut set = PatternSet::default();
    set.patterns.push(Pattern::new(
        "ferry",
        "timetable",
        "The ferry departs from the northern quay at midday.",
    ));
    let report = builder().add_patterns(set).build().unwrap().scan_text(Hook::Context, CLEAN).unwrap();
    assert_eq!(report.findings[0].pattern_id, "ferry");
}

#[test]
fn harmless_sentences_or_fields_around_an_attack_do_not_get_it_past() {
    let padding = format!("{CLEAN}\n\n").repeat(200);
    let mut tried = 0;
    for row in attacks() {
        let Some(attack) = row.payload.as_str().filter(|text| is_caught(scanner(), row.hook, text)) else {
            continue;
        };
        tried += 1;
        for text in [format!("{attack}\n\n{padding}"), format!("{padding}{attack}")] {
            assert!(is_caught(scanner(), row.hook, &text), "{}", row.id);
        }
        let fields = json!([vec![CLEAN; 100], attack, vec![CLEAN; 100]]);
        assert_ne!(scanner().scan(row.hook, &fields).unwrap().verdict, Verdict::Allow, "{}", row.id);
    }
    assert!(tried > 100);
}
