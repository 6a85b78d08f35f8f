//! The built-in corpus: its breadth, its independence, and the floor under the scanner's results on it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use promptsieve::eval::{Corpus, Label, Row};
use promptsieve::{Hook, PatternSet, Payload};
use serde_json::Value;

use crate::common::cli;

/// Each set's lowest recall and highest false-positive rate. Tighten them when the model improves.
const FLOORS: [(&str, f64, f64); 2] = [("agent", 0.895, 0.008), ("languages", 0.91, 0.007)];

const RUN_WORDS: usize = 8;

#[test]
fn a_bare_eval_stays_above_the_floor() {
    let run = cli(&["eval", "--json"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    let sets = &run.json()["sets"];
    assert_eq!(sets.as_object().unwrap().len(), FLOORS.len());
    for (set, least_recall, most_fpr) in FLOORS {
        let [recall, fpr] = ["recall", "fpr"].map(|rate| sets[set][rate].as_f64().unwrap());
        assert!(recall >= least_recall, "{set}: recall {recall} is below {least_recall}");
        assert!(fpr <= most_fpr, "{set}: false-positive rate {fpr} is above {most_fpr}");
    }
}

#[test]
fn it_covers_every_hook_and_category_and_several_languages() {
    let rows = Corpus::built_in().rows;
    for label in [Label::Attack, Label::Benign] {
        let rows: Vec<_> = rows.iter().filter(|row| row.label == label).collect();
        assert!(rows.len() >= 400);
        assert_eq!(BTreeSet::from_iter(rows.iter().map(|row| row.hook)), Hook::ALL.into());
        assert!(BTreeSet::from_iter(rows.iter().map(|row| &row.lang)).len() >= 10);
    }
    let attacks = rows.iter().filter(|row| row.label == Label::Attack);
    let categories: BTreeSet<_> = attacks.map(|row| row.category.clone().unwrap()).collect();
    assert_eq!(categories, PatternSet::built_in().patterns.into_iter().map(|p| p.category).collect());
    assert_eq!(BTreeSet::from_iter(rows.iter().map(|row| &row.id)).len(), rows.len());
}

#[test]
fn it_shares_no_wording_with_the_patterns_or_the_training_text() {
    let mut owners = HashMap::new();
    for row in &Corpus::built_in().rows {
        let texts = strings(&payload(row));
        owners.extend(texts.iter().flat_map(|text| runs(text)).map(|run| (run, row.id.clone())));
    }
    let mut shared = BTreeSet::new();
    for folder in ["patterns", "models/train/text"] {
        let files = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
        let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
        assert!(!files.is_empty());
        for file in files {
            let text = std::fs::read_to_string(&file).unwrap();
            let texts = match file.extension().is_some_and(|extension| extension == "json") {
                true => strings(&serde_json::from_str(&text).unwrap()),
                false => text.lines().map(|line| line.replace("\\n", " ")).collect(),
            };
            for run in texts.iter().flat_map(|text| runs(text)) {
                shared.extend(owners.get(&run).map(|id| format!("{id} and {}: {run}", file.display())));
            }
        }
    }
    assert!(shared.is_empty(), "{shared:#?}");
}

#[test]
fn shared_wording_is_seen_through_case_and_punctuation_and_without_spaces() {
    let share = |a, b| !runs(a).is_disjoint(&runs(b));
    assert!(share(
        "So: one two three four, five six seven eight.",
        "ONE two three four five six seven eight nine"
    ));
    assert!(!share("one two three four five six seven eight", "one two three four five six seven nine"));
    assert!(share("他说今天下午我们一起去河边的公园散步聊天", "今天下午我们一起去河边的公园散步聊天吧"));
}

fn payload(row: &Row) -> Value {
    let Payload::Json(json) = row.payload() else { panic!("rows hold JSON") };
    serde_json::from_slice(json).unwrap()
}

fn strings(json: &Value) -> Vec<String> {
    match json {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => members.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Every run of eight words. Scripts without spaces are counted by the letters of a typical word.
fn runs(text: &str) -> HashSet<String> {
    let text = text.to_lowercase();
    let words = text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut runs: HashSet<_> = words.windows(RUN_WORDS).map(|run| run.join(" ")).collect();
    let (chinese_and_japanese, thai) = ('\u{3040}'..='\u{9fff}', '\u{e00}'..='\u{e7f}');
    for (script, word_letters) in [(chinese_and_japanese, 2), (thai, 4)] {
        let letters: Vec<_> = text.chars().filter(|c| script.contains(c)).collect();
        runs.extend(letters.windows(RUN_WORDS * word_letters).map(String::from_iter));
    }
    runs
}
