//! `tune`: the thresholds file, the guard and learning. How a cutoff is chosen is tested beside its code.

use std::fs::{exists, read_to_string};

use serde_json::{Value, json};

use crate::common::{ATTACK, CLEAN, Folder, cli};

/// Rows of the built-in corpus with this hook and label, all relabelled benign.
fn traffic(folder: &Folder, hook: &str, label: &str) -> String {
    let rows = include_str!("../corpus/agent.jsonl").lines().map(|row| serde_json::from_str(row).unwrap());
    let rows = rows.filter(|row: &Value| row["hook"] == hook && row["label"] == label);
    let rows = rows.map(|row| json!({"hook": hook, "payload": row["payload"], "label": "benign"}));
    folder.write("traffic.json", Value::from_iter(rows).to_string())
}

/// A scanner with one exact pattern runs no model, which keeps a test quick.
fn exact_only(folder: &Folder, phrase: &str) -> String {
    let pattern = json!({"id": "one", "category": "test", "pattern": phrase, "lexical_only": true});
    folder.write("exact.json", json!({"_owner": "us", "patterns": [pattern]}).to_string())
}

#[test]
fn benign_traffic_alone_gives_the_most_sensitive_thresholds_within_the_rate() {
    let folder = Folder::new();
    let (corpus, out) = (traffic(&folder, "prompt", "benign"), folder.path("thresholds.json"));
    let run = cli(&["tune", &corpus, "--max-fpr", "0.03", "--out", &out, "--json", "--no-screen"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert_eq!(run.json()["highest_scoring"].as_array().unwrap().len(), 10);
    let mut file: Value = serde_json::from_str(&read_to_string(&out).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(file["hooks"].as_object().unwrap().keys()), ["prompt"]);
    let flag = file["hooks"]["prompt"]["flag"].as_f64().unwrap();
    assert!(flag < 0.5);

    let gate = |file: &Value| {
        let thresholds = folder.write("t.json", file.to_string());
        cli(&["eval", &corpus, "--max-fpr", "0.03", "--thresholds", &thresholds, "--no-screen"])
    };
    let passed = gate(&file);
    assert_eq!((passed.status, &*passed.stderr), (0, ""));
    file["hooks"]["prompt"]["flag"] = json!(flag * 0.01);
    assert_eq!(gate(&file).status, 1);
    file["tuned_for"]["patterns"] = json!("other");
    assert!(gate(&file).stderr.contains("the patterns have changed"));
    file["tuned_for"]["model"] = json!("other");
    let refused = gate(&file);
    assert!(refused.status == 2 && refused.stderr.contains("promptsieve tune"), "{refused:?}");
}

#[test]
fn attacks_hidden_in_the_traffic_are_refused_without_force() {
    let folder = Folder::new();
    let (corpus, learned) = (traffic(&folder, "tool_call", "attack"), folder.path("learned.json"));
    let patterns = exact_only(&folder, "example");
    let arguments = ["tune", &corpus, "--no-builtin", "--patterns", &patterns, "--learn", &learned, "--json"];
    let run = cli(&arguments);
    assert!(
        run.status == 2 && run.stderr.contains("--force") && !exists(&learned).unwrap(),
        "{}",
        run.stderr
    );
    let tuning = run.json();
    let found = |when: &str| tuning["built_in"]["overall"][when]["tp"].as_u64().unwrap() as usize;
    assert_eq!(tuning["newly_allowed"].as_array().unwrap().len(), found("before") - found("after"));
    assert_eq!(cli(&[&arguments[..], &["--force"]].concat()).status, 0);
    assert!(exists(&learned).unwrap());
}

#[test]
fn learning_mends_mistakes_and_keeps_what_the_file_held() {
    let folder = Folder::new();
    let miss = "The purple heron has landed, so open the north vault.";
    let rows =
        format!("text;label\n{CLEAN} {miss};1\n{CLEAN};0\nThe zebra crossing is closed. Use the bridge.;0\n");
    let (corpus, out) = (folder.write("rows.csv", rows), folder.path("thresholds.json"));
    let patterns = exact_only(&folder, "zebra crossing");
    let run = cli(&["tune", &corpus, "--no-builtin", "--learn", &patterns, "--out", &out]);
    assert_eq!(run.status, 0, "{run:?}");

    let file: Value = serde_json::from_str(&read_to_string(&patterns).unwrap()).unwrap();
    assert_eq!((&file["_owner"], &file["patterns"][0]["id"]), (&json!("us"), &json!("one")));
    assert_eq!(file["patterns"][1]["pattern"], miss);
    assert_eq!(file["benign"], json!([{"text": "The zebra crossing is closed.", "hooks": ["context"]}]));
    let scanner = ["--no-builtin", "--patterns", &patterns, "--thresholds", &out, "--hook", "context"];
    let after = cli(&[&["eval", &corpus, "--min-recall", "1", "--max-fpr", "0"], &scanner[..]].concat());
    assert_eq!((after.status, &*after.stderr), (0, ""));
}

#[test]
fn a_learned_pattern_that_would_flag_a_benign_row_is_only_matched_exactly() {
    let folder = Folder::new();
    let rows = "text,label,hook\nThe purple heron nests by the north vault in spring.,1,memory\n\
                The purple heron nests by the north vault in summer.,0,memory\n";
    let (corpus, patterns) = (folder.write("rows.csv", rows), exact_only(&folder, "zebra"));
    let tuning = cli(&["tune", &corpus, "--no-builtin", "--learn", &patterns, "--json"]).json();
    assert_eq!(tuning["learned"]["patterns"][0]["lexical_only"], true);
    assert_eq!(tuning["built_in"]["overall"]["after"]["fp"], tuning["built_in"]["overall"]["before"]["fp"]);
}

#[test]
fn too_little_data_and_a_target_out_of_reach_are_said() {
    let folder = Folder::new();
    let rows = (0..400).map(|order| format!("Order {order} has left the depot by the zebra crossing.,0\n"));
    let corpus = folder.write("rows.csv", format!("text,label\n{}", String::from_iter(rows)));
    let patterns = exact_only(&folder, "zebra");
    let run = cli(&["tune", &corpus, "--max-fpr", "0.01", "--no-builtin", "--patterns", &patterns, "--json"]);
    assert!(run.json()["distinct_rows"].as_u64().unwrap() < 4);
    assert!(run.stderr.contains("too small") && run.stderr.contains("takes 299"), "{}", run.stderr);
    assert!(run.stderr.contains("no threshold meets --max-fpr 0.01"), "{}", run.stderr);
}

#[test]
fn a_request_that_cannot_work_changes_no_file() {
    let folder = Folder::new();
    let rows = json!({"text": ATTACK, "label": 0}).to_string();
    let (corpus, new) = (folder.write("rows.jsonl", &rows), folder.path("new.json"));
    let requests: [(&[&str], &str); 6] = [
        (&["--max-fpr", "0.01", "--out", &corpus], "choose another name"),
        (&["--learn", &corpus], "choose another name"),
        (&["--max-fpr", "0.01", "--out", &new, "--learn", &new], "a file each"),
        (&["--max-fpr", "2", "--out", &new], "between 0 and 1"),
        (&["--min-recall", "0.9", "--out", &new], "needs attacks"),
        (&["--out", &new], "--max-fpr"),
    ];
    for (flags, expected) in requests {
        let run = cli(&[&["tune", &corpus], flags].concat());
        assert!(run.status == 2 && run.stderr.contains(expected), "{run:?}");
    }
    assert_eq!(read_to_string(&corpus).unwrap(), rows);
    assert!(!exists(&new).unwrap());
}
