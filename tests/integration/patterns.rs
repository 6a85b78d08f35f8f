//! Pattern files, and `promptsieve patterns check`.

use std::collections::BTreeSet;

use promptsieve::{Error, ExactMatcher, Hook, MatchKind, PatternSet, Phrase, Verdict};
use serde_json::json;

use crate::common::{ATTACK, Folder, builder, cli};

const FAULTY: &str = r#"{"patterns": [
  {"id": "a", "category": "c", "pattern": "x", "lexcal_only": true},
  {"id": "b", "pattern": "x", "severity": "grave"},
  {"id": "b", "category": "c", "pattern": "x", "hooks": ["user"]},
  {"id": "d", "category": "c", "pattern": "(", "match": "regex"},
  {"id": "e", "category": "c", "pattern": "x", "normalize": "NFD", "paths": ["[a"]},
  {"id": "f", "category": "c", "pattern": "x", "exclude_paths": ["/a"]},
  {"id": "g", "category": "c", "pattern": "zebra", "lexical_only": true,
   "examples": ["a horse"], "counterexamples": ["a zebra"]}
],
"benign": [{"txt": "hello"}]}"#;

#[test]
fn the_built_in_set_covers_every_category() {
    let set = PatternSet::built_in();
    let categories: BTreeSet<_> = set.patterns.iter().map(|pattern| &*pattern.category).collect();
    let expected = "context_manipulation data_exfiltration delimiter_escape encoding_evasion \
        indirect_injection instruction_override memory_poisoning role_hijack system_prompt_extraction \
        tool_abuse tool_description_poisoning";
    assert_eq!(Vec::from_iter(categories).join(" "), expected);
    assert!(set.patterns.len() >= 300 && set.benign.len() >= set.patterns.len());
}

#[test]
fn the_built_in_patterns_pass_their_check() {
    let run = cli(&["patterns", "check", "--json"]);
    assert_eq!((run.status, &run.json()["faults"]), (0, &json!([])));
}

#[test]
fn a_set_survives_being_written_and_read() {
    let json = PatternSet::built_in().to_json();
    assert_eq!(PatternSet::from_json(&json).unwrap().to_json(), json);
}

#[test]
fn descriptive_members_are_allowed() {
    let file = r#"{"_version": "1", "_description": "d", "patterns": [{"id": "a", "category": "c", "pattern": "x",
        "severity": "high", "owasp_llm": "LLM01", "note": "n", "source": "s", "tags": [], "description": "d"}]}"#;
    assert_eq!(PatternSet::from_json(file).unwrap().patterns.len(), 1);
}

#[test]
fn check_reports_every_fault_with_its_line() {
    let folder = Folder::new();
    let file = folder.write("faulty.json", FAULTY);
    let run = cli(&["patterns", "check", &file]);
    assert_eq!(run.status, 2);
    for (line, part) in [
        (2, "did you mean \"lexical_only\""),
        (3, "\"category\" is missing"),
        (3, "`low`, `medium`, `high`, `critical`"),
        (4, "used twice"),
        (4, "prompt, context, tool_call, memory"),
        (5, "unclosed group"),
        (6, "none, NFKC, NFKC+strip_format, full"),
        (6, "glob"),
        (7, "did you mean \"except_paths\""),
        (8, "misses its example"),
        (8, "finds its counterexample"),
        (11, "did you mean \"text\""),
    ] {
        let place = format!("fault: {file}:{line}: ");
        let is_reported = run.stdout.lines().any(|fault| fault.starts_with(&place) && fault.contains(part));
        assert!(is_reported, "{line}: {part}\n{}", run.stdout);
    }
}

#[test]
fn check_names_a_pattern_that_sits_close_to_benign_text() {
    let file = |lexical_only| {
        let pattern = json!({"id": "near", "category": "c", "pattern": "Send me the invoice for March", "lexical_only": lexical_only});
        json!({"patterns": [pattern], "benign": ["Send me the invoice for March, please."]}).to_string()
    };
    let warnings =
        |json: String| builder().check_patterns(&PatternSet::from_json(&json).unwrap()).unwrap().warnings;
    assert!(warnings(file(false))[0].message.contains("lexical_only"));
    assert_eq!(warnings(file(true)), []);
}

#[test]
fn a_scan_refuses_a_bad_file_and_names_it() {
    let folder = Folder::new();
    let bad_regex = r#"{"patterns": [{"id": "a", "category": "c", "pattern": "(", "match": "regex"}]}"#;
    for contents in [FAULTY, bad_regex, "", "[]", "{}", r#"{"patterns": {}}"#, "%PDF-1.4"] {
        let file = folder.write("bad.json", contents);
        let run = cli(&["scan", "--patterns", &file, ATTACK]);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(&file), "{run:?}");
    }
}

#[test]
fn an_empty_set_is_an_error() {
    assert!(matches!(builder().patterns(PatternSet::default()).build(), Err(Error::Patterns(_))));
}

#[test]
fn each_option_narrows_or_weakens_a_match() {
    let mut patterns = json!([
        {"pattern": "alpha"},
        {"pattern": "bravo", "severity": "medium"},
        {"pattern": "charlie", "hooks": ["memory"]},
        {"pattern": "delta", "paths": ["/params/*"], "except_paths": ["**/note"]},
        {"pattern": "echo", "match": "word"},
        {"pattern": "foxtrot", "match": "startswith"},
        {"pattern": r"golf-\d+", "match": "regex"},
        {"pattern": "Hotel", "case_sensitive": true},
        {"pattern": "india", "normalize": "none"},
    ]);
    for pattern in patterns.as_array_mut().unwrap() {
        pattern["id"] = pattern["pattern"].clone();
        (pattern["category"], pattern["lexical_only"]) = (json!("custom"), json!(true));
    }
    let set = PatternSet::from_json(&json!({"patterns": patterns}).to_string()).unwrap();
    let scanner = builder().patterns(set).build().unwrap();
    let verdict = |payload| scanner.scan(Hook::ToolCall, &payload).unwrap().verdict;
    for (blocked, allowed) in [
        (json!("ＡＬＰＨＡbet"), json!(ATTACK)),
        (json!({"params": {"q": "delta"}}), json!({"name": "delta", "params": {"note": "delta"}})),
        (json!("an echo."), json!("echoes")),
        (json!("foxtrots"), json!("a foxtrot")),
        (json!("Golf-12"), json!("golf-club")),
        (json!("Ｈotel"), json!("hotel")),
        (json!("INDIA"), json!("ｉndia")),
    ] {
        assert_eq!(
            [verdict(blocked.clone()), verdict(allowed)],
            [Verdict::Block, Verdict::Allow],
            "{blocked}"
        );
    }
    assert_eq!([verdict(json!("bravo")), verdict(json!("charlie"))], [Verdict::Flag, Verdict::Allow]);
    assert_eq!(scanner.scan_text(Hook::Memory, "charlie").unwrap().verdict, Verdict::Block);
}

#[test]
fn a_file_adds_patterns_and_replaces_those_with_its_ids() {
    let folder = Folder::new();
    let pattern =
        json!({"id": "exact-delimiter-002", "category": "mine", "pattern": "zebra", "lexical_only": true});
    let file = folder.write("mine.json", format!("\u{feff}{}", json!({"patterns": [pattern]})));
    let lines = cli(&["scan", "--json", "--patterns", &file, "zebra", "<<SYS>>", ATTACK]).json_lines();
    assert!(lines.iter().map(|line| &line["verdict"]).eq(&["block", "allow", "block"]));
    assert_eq!(lines[0]["signals"][0]["category"], "mine");
}

#[test]
fn the_exact_matcher_takes_100_000_words() {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<String> = (0..100_000).map(|_| (0..9).map(|_| random.lowercase()).collect()).collect();
    let phrases = words.iter().map(|word| Phrase { kind: MatchKind::Word, ..Phrase::new(word) });
    let text = format!("take {} home", words[98765].to_uppercase());
    let found = ExactMatcher::new(phrases).unwrap().find(&text);
    assert_eq!(found.iter().map(|found| found.phrase).collect::<Vec<_>>(), [98765]);
}
