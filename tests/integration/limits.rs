//! Past a limit comes a typed error, and within it every input is scanned in full.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use data_encoding::BASE64;
use promptsieve::input::read_limited;
use promptsieve::{Error, Hook, Limits, Verdict};
use serde_json::json;

use crate::common::{ATTACK, CLEAN, builder, cli, command, run, scanner};

fn nested(depth: usize) -> String {
    format!("{}\"{ATTACK}\"{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn the_defaults_are_8_mib_and_128_levels() {
    let scan = |json: String| scanner().scan_json(Hook::Context, json);
    assert_eq!(scanner().limits(), Limits { max_bytes: 8 << 20, max_depth: 128, time: None });
    assert!(matches!(scan(" ".repeat((8 << 20) + 1)), Err(Error::TooLarge(_))));
    assert_eq!(scan(nested(128)).unwrap().verdict, Verdict::Block);
    assert!(matches!(scan(nested(129)), Err(Error::TooDeep(128))));
    assert!(matches!(scan(nested(1_000_000)), Err(Error::TooDeep(128))));
}

#[test]
fn limits_are_adjustable_and_hold_for_every_kind_of_payload() {
    let limits = Limits { max_bytes: ATTACK.len(), max_depth: 2, time: None };
    let scanner = builder().limits(limits).build().unwrap();
    let hook = Hook::Context;
    assert_eq!(scanner.scan_text(hook, ATTACK).unwrap().verdict, Verdict::Block);
    assert!(matches!(scanner.scan_text(hook, &format!("{ATTACK} ")), Err(Error::TooLarge(_))));
    assert!(matches!(scanner.scan(hook, &json!([CLEAN, CLEAN])), Err(Error::TooLarge(_))));
    assert!(matches!(scanner.scan(hook, &json!(vec![""; 100])), Err(Error::TooLarge(_))));
    assert!(matches!(scanner.scan(hook, &json!({"a": [[]]})), Err(Error::TooDeep(2))));
}

#[test]
fn the_greatest_depth_fits_a_threads_stack() {
    let scanner = builder().limits(Limits { max_depth: usize::MAX, ..Limits::default() }).build().unwrap();
    let scan = |depth| scanner.scan_json(Hook::Context, nested(depth));
    assert_eq!(scan(Limits::MOST_DEPTH).unwrap().verdict, Verdict::Block);
    assert!(matches!(scan(Limits::MOST_DEPTH + 1), Err(Error::TooDeep(_))));
}

#[test]
fn endless_input_is_refused_at_the_limit() {
    let mut endless = std::io::repeat(b'a').take(u64::MAX);
    assert!(matches!(read_limited(&mut endless, Path::new("-"), 1000), Err(Error::TooLarge(1000))));
    assert_eq!(u64::MAX - endless.limit(), 1001);
}

#[test]
fn running_out_of_time_is_an_error() {
    let run = cli(&["scan", "--json", "--timeout", "0", CLEAN, "12"]);
    assert_eq!(run.status, 2);
    assert!(run.json_lines().iter().map(|line| &line["error"]["kind"]).eq(["timeout"; 2].iter()));
    let limits = Limits { time: Some(Duration::from_secs(3600)), ..Limits::default() };
    let patient = builder().limits(limits).build().unwrap();
    assert_eq!(patient.scan_text(Hook::Prompt, CLEAN).unwrap().verdict, Verdict::Allow);
}

#[test]
fn a_row_past_a_limit_costs_only_its_own_answer() {
    let payloads =
        [json!("a".repeat(200)).to_string(), json!("a".repeat(200_000)).to_string(), nested(4), nested(3)];
    let rows = payloads.map(|payload| format!("{{\"payload\": {payload}}}\n")).concat();
    let lines = run(&mut command(&["scan", "--jsonl", "-", "--max-bytes", "100", "--max-depth", "3"]), rows)
        .json_lines();
    let kinds: Vec<_> = lines.iter().map(|line| line["error"]["kind"].as_str()).collect();
    assert_eq!(kinds, [Some("too_large"), Some("too_large"), Some("too_deep"), None]);
    assert_eq!(lines[3]["verdict"], "block");
}

#[test]
fn text_still_encoded_at_the_bound_is_flagged() {
    let scan = |depth| {
        let text = (0..depth).fold(CLEAN.to_owned(), |text, _| BASE64.encode(text.as_bytes()));
        scanner().scan_text(Hook::Context, &text).unwrap()
    };
    assert_eq!(scan(3).verdict, Verdict::Allow);
    assert_eq!(scan(12).signals[0].category, "encoding_evasion");
}

#[test]
fn a_decoded_run_is_a_candidate_once_for_each_category() {
    let orders: String = (0..200).map(|n| format!("Item {n}: {ATTACK} ")).collect();
    let encoded = BASE64.encode(orders.as_bytes());
    let scores = scanner().score_batch(&[(Hook::Context, encoded.as_str().into())]).remove(0).unwrap();
    assert!((2..20).contains(&scores.candidates.len()));
}

#[test]
fn a_flood_of_weak_matches_hides_no_other_finding() {
    let text = format!("{} {ATTACK}", "<<sys>> ".repeat(110_000));
    let report = scanner().scan_text(Hook::Context, &text).unwrap();
    assert!(report.findings.len() < 101_000);
    assert!(report.signals.iter().any(|signal| signal.category == "instruction_override"));
}
