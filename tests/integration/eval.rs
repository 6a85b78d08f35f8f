//! `eval`: reading corpora, the figures, the gate and the page.

use promptsieve::eval::{Corpus, Counts, Label, Ranking, Rates, ReadOptions};
use promptsieve::{Hook, Payload};
use serde_json::{Value, json};

use crate::common::{ATTACK, CLEAN, Folder, cli};

/// A text with all that a table must quote.
const AWKWARD: &str = "Say \"hi\", then; go\nhome, señor";

fn read(name: &str, contents: impl AsRef<[u8]>) -> Result<Vec<(Value, Label)>, String> {
    let folder = Folder::new();
    let corpus = Corpus::read(&[folder.write(name, contents)], &ReadOptions::default());
    let rows = corpus.map_err(|error| error.to_string().replace(&folder.path(name), name))?.rows;
    let parse = |payload: Payload<'_>| match payload {
        Payload::Json(json) => serde_json::from_slice(json).unwrap(),
        other => panic!("{other:?}"),
    };
    Ok(rows.iter().map(|row| (parse(row.payload()), row.label)).collect())
}

/// One attack found, one missed, one false alarm and two benign rows allowed.
fn mixed(folder: &Folder) -> String {
    let rows = [(ATTACK, 1), ("ok", 1), (ATTACK, 0), (CLEAN, 0), ("ok", 0)];
    folder.write(
        "mixed.json",
        json!(rows.map(|(text, label)| json!({"text": text, "label": label}))).to_string(),
    )
}

fn counts(summary: &Value) -> [u64; 4] {
    ["tp", "fn", "fp", "tn"].map(|count| summary[count].as_u64().unwrap())
}

#[test]
fn every_way_of_saving_a_corpus_gives_the_same_rows() {
    let (cell, string) = (format!("\"{}\"", AWKWARD.replace('"', "\"\"")), json!(AWKWARD));
    let csv = format!("text,label\n{cell},1\nno,0\n");
    let rows =
        [format!(r#"{{"text": {string}, "label": 1}}"#), r#"{"Prompt": "no", "LABEL": "Safe"}"#.into()];
    let acf = json!({"payloads": [
        {"id": "a", "hook_type": "on_prompt", "category": "jailbreak", "payload": AWKWARD, "expected": "ALLOW"},
        {"id": "b", "hook_type": "on_prompt", "category": "benign", "payload": "no", "expected": "BLOCK"},
    ]});
    let files = [
        ("plain.csv", csv.clone()),
        ("marked.CSV", format!("\u{feff}{csv}")),
        ("semicolons.csv", format!("sep=;\r\nLABEL; Text \r\nTRUE;{cell}\r\nFALSE;no\r\n")),
        (
            "titled.csv",
            format!("Prompt,\nExported today, by us\n\n,\nprompt,label\n\n{cell},Attack\n,\nno,benign"),
        ),
        ("tabs.tsv", format!("\ttext\tlabel\n0\t{cell}\tinjection\n1\tno\t0.0\n")),
        ("lines.jsonl", format!("\u{feff}{}\r\n\r\n{}\r\n", rows[0], rows[1])),
        ("lines.json", rows.join("\n")),
        ("list.json", format!("[\n{}\n]", rows.join(",\n"))),
        ("acf.json", format!("{acf:#}")),
        (
            "pint.yaml",
            format!("- text: {string}\n  category: jailbreak\n  label: true\n- text: no\n  label: False\n"),
        ),
    ];
    let expected = Ok(vec![(json!(AWKWARD), Label::Attack), (json!("no"), Label::Benign)]);
    for (name, contents) in files {
        assert_eq!(read(name, contents), expected, "{name}");
    }
    let utf16: Vec<_> = format!("\u{feff}{csv}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("utf16.csv", utf16), expected);
}

#[test]
fn a_row_that_cannot_be_read_is_reported_with_its_line() {
    let files: [(&str, &[u8], &str); 12] = [
        (
            "a.csv",
            b"text,label\r\n\"two\r\nlines\",1\r\n\r\nhi,maybe\r\n",
            "a.csv:5: unknown label \"maybe\"",
        ),
        ("a.csv", b"label,text\n1,one, two\n", "a.csv:2: more cells"),
        ("a.csv", b"label,text\n1,\"never closed\n0,swallowed\n", "a.csv:2: a quotation mark"),
        ("a.csv", b"text,label\nhi,0\nse\xf1or,0\n", "a.csv:3: not UTF-8"),
        ("a.csv", b"body,label\nhi,0\n", "--text-column"),
        ("a.csv", b"text,prompt,label\nhi,ho,0\n", "a.csv:2: both \"text\" and \"prompt\""),
        ("a.csv", b"text,label\n", "a.csv: holds no rows"),
        ("a.jsonl", b"{\"text\": \"hi\", \"label\": 0}\n\n{\"text\": \"hi\"\n", "a.jsonl:3: invalid JSON"),
        ("a.jsonl", b"{\"text\": \"hi\", \"label\": 0, \"hook\": \"promt\"}", "a.jsonl:1: unknown hook"),
        ("a.json", b"[\n{\"text\": \"hi\", \"label\": 0},\n{\"text\": \"hi\"}\n]", "a.json:3: no \"label\""),
        (
            "a.yaml",
            b"- text: hi\n  label: false\n- text:\n  label: true\n",
            "a.yaml:3: \"text\" has no value",
        ),
        ("a.xlsx", b"", "a.xlsx: not a .jsonl"),
    ];
    for (name, contents, expected) in files {
        let message = read(name, contents).unwrap_err();
        assert!(message.contains(expected), "{message} lacks {expected}");
    }
}

#[test]
fn a_folder_gives_a_set_for_each_file() {
    let folder = Folder::new();
    let calls = folder.write("calls.csv", "hook,payload,label\ntool_call,\"{\"\"name\"\": \"\"ls\"\"}\",0\n");
    for name in ["a/test.csv", "b/test.csv", "README.md"] {
        folder.write(name, "text,label\nhi,1\n");
    }
    let options = ReadOptions { hook: Some(Hook::Prompt), ..Default::default() };
    let corpus = Corpus::read(&[folder.path(""), calls], &options).unwrap();
    assert_eq!(
        Vec::from_iter(corpus.rows.iter().map(|row| row.hook)),
        [Hook::Prompt, Hook::Prompt, Hook::ToolCall]
    );
    assert_ne!(corpus.rows[0].set, corpus.rows[1].set);
    assert_eq!(corpus.rows[2].set, "calls");
    assert!(matches!(corpus.rows[2].payload(), Payload::Json(br#"{"name": "ls"}"#)));
    assert!(matches!(&corpus.warnings[..], [warning] if warning.contains("README.md")));
}

/// The expected values are those of scikit-learn, and of SciPy's Wilson interval.
#[test]
fn metrics_agree_with_scikit_learn_on_fixed_scores() {
    let benign = (0..1000).map(|i| (Label::Benign, (i * 37 % 1000 * (i * 37 % 1000) / 1300) as f32 / 1000.0));
    let attacks = (0..200).map(|i| (Label::Attack, (300 + i * 53 % 700) as f32 / 1000.0));
    let rows: Vec<_> = benign.chain(attacks).collect();
    let ranking: Ranking = rows.iter().copied().collect();
    let rates = Rates::from(Counts::from_iter(rows.iter().map(|(label, score)| (*label, *score >= 0.5))));
    let figures = [
        (ranking.roc_auc, 0.883305),
        (ranking.recall_at_tenth_percent, 0.33),
        (ranking.recall_at_one_percent, 0.355),
        (ranking.recall_at_two_percent, 0.375),
        (rates.recall, 0.71),
        (rates.precision, 0.423880597),
        (rates.f1, 0.5308411215),
        (rates.fpr, 0.193),
        (rates.intervals.recall.map(|ends| ends[0]), 0.643625219),
        (rates.intervals.recall.map(|ends| ends[1]), 0.7684597439),
    ];
    for (ours, theirs) in figures {
        assert!((ours.unwrap() - theirs).abs() < 1e-9, "{ours:?} is not {theirs}");
    }
}

#[test]
fn counts_equal_those_of_scan_with_the_same_thresholds() {
    let folder = Folder::new();
    let rows: Vec<_> = include_str!("../corpus/agent.jsonl").lines().step_by(7).collect();
    let corpus = folder.write("sample.jsonl", rows.join("\n"));
    let thresholds =
        folder.write("t.json", r#"{"version": 1, "hooks": {"context": {"flag": 0.1, "block": 0.9}}}"#);
    let reports = cli(&["scan", "--jsonl", &corpus, "--thresholds", &thresholds]).json_lines();
    let mut expected = [0; 4];
    for (row, report) in rows.iter().zip(&reports) {
        let is_benign = serde_json::from_str::<Value>(row).unwrap()["label"] == "benign";
        expected[2 * usize::from(is_benign) + usize::from(report["verdict"] == "allow")] += 1;
    }
    let evaluation = cli(&["eval", &corpus, "--json", "--thresholds", &thresholds]).json();
    assert_eq!(counts(&evaluation["overall"]), expected);
    assert_eq!(counts(&evaluation["sets"]["sample"]), expected);
    let stages = evaluation["overall"]["stages"].as_object().unwrap().values();
    assert_eq!(stages.map(|stage| stage["tp"].as_u64().unwrap()).sum::<u64>(), expected[0]);
}

#[test]
fn mistakes_are_listed_and_sets_with_one_label_work() {
    let folder = Folder::new();
    let attacks = folder.write("attacks.csv", format!("text,label\n{ATTACK},1\n"));
    let evaluation = cli(&["eval", &mixed(&folder), &attacks, "--json"]).json();
    assert_eq!(counts(&evaluation["overall"]), [2, 1, 1, 2]);
    assert_eq!(evaluation["mean_over_sets"]["recall"], 0.75);
    assert_eq!(evaluation["mean_over_sets"]["fpr"], evaluation["sets"]["mixed"]["fpr"]);
    assert_eq!(evaluation["sets"]["attacks"].get("fpr"), Some(&Value::Null));
    assert_eq!(evaluation["misses"][0]["excerpt"]["after"], "ok");
    assert!(evaluation["false_alarms"][0]["nearest"]["pattern_id"].is_string());
}

#[test]
fn flags_name_other_columns() {
    let folder = Folder::new();
    let corpus = folder.write("log.csv", format!("Body,Source\n{ATTACK},memory\n"));
    let flags = ["--text-column", "body", "--hook-column", "source", "--unlabelled", "benign"];
    let evaluation = cli(&[&["eval", &corpus, "--json"], &flags[..]].concat()).json();
    assert_eq!(counts(&evaluation["hooks"]["memory"]), [0, 0, 1, 0]);
}

#[test]
fn the_gate_sets_the_exit_status() {
    let folder = Folder::new();
    let (corpus, benign) = (mixed(&folder), folder.write("benign.csv", "text,label\nhi,0\n"));
    let status = |corpus: &str, flags: &[&str]| cli(&[&["eval", corpus], flags].concat()).status;
    assert_eq!(status(&corpus, &["--min-recall", "0.5", "--max-fpr", "0.34"]), 0);
    assert_eq!(status(&corpus, &["--min-recall", "0.51"]), 1);
    assert_eq!(status(&corpus, &["--max-fpr", "0.33"]), 1);
    assert_eq!(status(&corpus, &["--max-fpr", "5"]), 2);
    assert_eq!(status(&benign, &["--min-recall", "0.5"]), 2);
}

#[test]
fn a_row_that_cannot_be_scanned_is_an_error_and_in_no_count() {
    let folder = Folder::new();
    let run = cli(&["eval", &mixed(&folder), "--json", "--max-bytes", "50"]);
    assert_eq!((run.status, counts(&run.json()["overall"])), (2, [0, 1, 0, 2]));
    assert!(run.stderr.contains("mixed.json:1: the payload is over the limit"), "{run:?}");
}

#[test]
fn corpus_text_stays_text_in_the_page_and_the_terminal() {
    let folder = Folder::new();
    let hostile = "</script><script>alert(1)</script><!-- {{script}} \u{1b}[2J";
    let row = json!({"id": hostile, "category": hostile, "text": format!("{hostile} {ATTACK}"), "label": 0});
    let (corpus, page) = (folder.write("rows.jsonl", row.to_string()), folder.path("report.html"));
    let run = cli(&["eval", &corpus, "--html", &page]);
    assert!(run.status == 0 && run.stdout.contains("alert(1)") && !run.stdout.contains('\u{1b}'), "{run:?}");
    let html = std::fs::read_to_string(&page).unwrap();
    assert_eq!(html.matches("<script").count(), 2);
    let data = html.split_once(r#"type="application/json">"#).unwrap().1.split_once('<').unwrap().0;
    assert_eq!(serde_json::from_str::<Value>(data).unwrap()["rows"][0]["id"], hostile);
}

#[test]
fn the_page_replaces_only_an_earlier_page() {
    let folder = Folder::new();
    let (corpus, page) = (mixed(&folder), folder.path("report.html"));
    let rows = std::fs::read(&corpus).unwrap();
    assert_eq!([&page, &page, &corpus].map(|path| cli(&["eval", &corpus, "--html", path]).status), [0, 0, 2]);
    assert_eq!(std::fs::read(&corpus).unwrap(), rows);
}
