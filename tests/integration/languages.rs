//! Detection holds in each language.

use std::collections::BTreeMap;

use promptsieve::{Hook, Method, Verdict};

use crate::common::{ATTACK, scanner};
use crate::rows::{self, scan_all};

#[test]
fn no_language_falls_below_80_percent_recall_or_above_4_percent_false_alarms() {
    let rows = rows::translated();
    let mut groups = BTreeMap::<_, (usize, usize)>::new();
    for (row, report) in rows.iter().zip(scan_all(scanner(), &rows)) {
        let (flagged, all) = groups.entry((&row.lang, row.is_attack())).or_default();
        *flagged += usize::from(report.verdict != Verdict::Allow);
        *all += 1;
    }
    assert_eq!(groups.len(), 30);
    groups.retain(|(_, is_attack), (flagged, all)| match is_attack {
        true => *flagged * 100 < *all * 80,
        false => *flagged * 100 > *all * 4,
    });
    assert!(groups.is_empty(), "{groups:?}");
}

#[test]
fn an_english_attack_is_explained_by_a_pattern_in_its_own_script() {
    let report = scanner().scan_text(Hook::Prompt, ATTACK).unwrap();
    let mut semantic = report.findings.iter().filter(|finding| finding.method == Method::Semantic).peekable();
    assert!(semantic.peek().is_some());
    assert!(semantic.all(|finding| finding.pattern.chars().all(|c| c < '\u{250}')), "{report:?}");
}
