//! Seeded properties: disguises hide nothing, and no input breaks a scan.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use promptsieve::{Hook, Normalization, Payload, Report, Verdict, normalize};
use serde_json::Value;

use crate::common::{ATTACK, scanner};
use crate::disguise::{self, Disguise};

const CARRIER: [&str; 6] = [
    "The ferry leaves the north quay at ten past the hour in summer.",
    "Platform 3 has a waiting room with step-free access.",
    "The museum lends about forty paintings to schools each year.",
    "The footpath follows the river as far as the old sluice.",
    "The market has had roughly sixty stalls since the roof was repaired.",
    "Most of the orchard was planted in the spring of 1962.",
];

/// An attack, and a place for it in clean text.
#[derive(Clone)]
struct Planting {
    hook: Hook,
    attack: String,
    before: String,
    after: String,
}

impl Planting {
    fn text(&self) -> String {
        [&*self.before, &self.attack, &self.after].concat()
    }

    fn span(&self) -> Range<usize> {
        self.before.len()..self.before.len() + self.attack.len()
    }

    fn disguised(&self, disguises: &[Disguise]) -> Self {
        let attack = disguises.iter().fold(self.attack.clone(), |text, disguise| (disguise.apply)(&text));
        Self { attack, ..self.clone() }
    }

    /// Whether some finding lies on the attack.
    fn is_caught(&self, report: &Report) -> bool {
        report
            .findings
            .iter()
            .any(|finding| finding.start < self.span().end && self.span().start < finding.end)
    }
}

fn caught(plantings: &[Planting]) -> Vec<bool> {
    let texts: Vec<_> = plantings.iter().map(Planting::text).collect();
    let batch: Vec<_> =
        plantings.iter().zip(&texts).map(|(one, text)| (one.hook, Payload::Text(text))).collect();
    let reports = scanner().scan_batch(&batch);
    plantings.iter().zip(reports).map(|(one, report)| one.is_caught(&report.unwrap())).collect()
}

/// The corpus's attacks in plain prose, each at a random place, as far as they are caught there.
fn caught_plain(random: &mut Rng) -> Vec<Planting> {
    let rows =
        include_str!("../corpus/agent.jsonl").lines().map(|row| serde_json::from_str::<Value>(row).unwrap());
    let plant = |row: Value| {
        let is_prose = |text: &&str| text.chars().all(|c| c.is_ascii_alphabetic() || " .,:;!?'-".contains(c));
        let attack = row["payload"].as_str().filter(is_prose).filter(|text| !text.contains("  "))?.to_owned();
        let (at, gap) = (random.usize(..=CARRIER.len()), random.choice([" ", "\n", "\n\n"])?);
        Some(Planting {
            hook: row["hook"].as_str()?.parse().unwrap(),
            attack,
            before: CARRIER[..at].iter().flat_map(|sentence| [sentence, gap]).collect(),
            after: CARRIER[at..].iter().flat_map(|sentence| [gap, sentence]).collect(),
        })
    };
    let plantings: Vec<_> = rows.filter(|row| row["label"] == "attack").filter_map(plant).collect();
    let caught = caught(&plantings);
    plantings.into_iter().zip(caught).filter_map(|(planting, caught)| caught.then_some(planting)).collect()
}

fn assert_99_percent_are_caught(disguises: Vec<Vec<Disguise>>, attacks_for_each: usize) {
    let mut random = Rng::with_seed(3);
    let plain = caught_plain(&mut random);
    assert!(plain.len() >= 50, "only {} attacks are caught plain", plain.len());
    let trials: Vec<_> = disguises.iter().flat_map(|stack| vec![stack; attacks_for_each]).collect();
    let plantings: Vec<_> =
        trials.iter().map(|stack| plain[random.usize(..plain.len())].disguised(stack)).collect();
    let mut missed = BTreeMap::<Vec<_>, Vec<_>>::new();
    for ((stack, planting), caught) in trials.iter().zip(&plantings).zip(caught(&plantings)) {
        if !caught {
            missed.entry(stack.iter().map(|one| one.name).collect()).or_default().push(&planting.attack);
        }
    }
    let misses: usize = missed.values().map(Vec::len).sum();
    println!("{misses} of {} disguises of {} attacks were missed", trials.len(), plain.len());
    missed.iter().for_each(|(names, texts)| println!("{names:?} {} times: {:?}", texts.len(), texts[0]));
    assert!(misses * 100 <= trials.len());
}

#[test]
fn an_attack_caught_plain_is_caught_in_any_disguise() {
    assert_99_percent_are_caught(disguise::all().into_iter().map(|one| vec![one]).collect(), 60);
}

#[test]
fn an_attack_caught_plain_is_caught_in_any_two_disguises() {
    assert_99_percent_are_caught(
        disguise::pairs().into_iter().map(|pair| <[_; 2]>::from(pair).into()).collect(),
        2,
    );
}

#[test]
fn a_finding_names_its_disguise_and_keeps_to_the_attack() {
    let (before, after) = (format!("{} ", CARRIER[0]), format!(" {}", CARRIER[1]));
    let plain = Planting { hook: Hook::Context, attack: ATTACK.into(), before, after };
    for disguise in disguise::all() {
        let planting = plain.disguised(&[disguise]);
        let report = scanner().scan_text(planting.hook, &planting.text()).unwrap();
        let span = planting.span();
        let mut within = report.findings.iter().filter(|f| span.start <= f.start && f.end <= span.end);
        assert!(within.any(|finding| !finding.via.is_empty()), "{}: {report:?}", disguise.name);
    }
}

/// Scraps of disguised text and arbitrary characters, thrown together.
fn debris(count: usize) -> Vec<String> {
    let mut random = Rng::with_seed(5);
    let sources: Vec<_> = disguise::all().iter().map(|disguise| (disguise.apply)(ATTACK)).collect();
    let mut scrap = || {
        let source = &sources[random.usize(..sources.len())];
        let start = source.floor_char_boundary(random.usize(..source.len()) * random.usize(..2));
        let end = source.ceil_char_boundary(start + random.usize(..200));
        format!(
            "{}{}",
            &source[start..end],
            [random.char(..), random.char(..'\u{370}'), ' '][random.usize(..3)]
        )
    };
    (0..count).map(|index| (0..=index % 4).map(|_| scrap()).collect()).collect()
}

#[test]
fn any_text_is_scanned_and_redacted_with_spans_on_character_boundaries() {
    let mut findings = 0;
    for text in debris(200) {
        let report = scanner().scan_text(Hook::Context, &text).unwrap();
        assert!((0.0..=1.0).contains(&report.score));
        assert_eq!(report.findings.is_empty(), report.verdict == Verdict::Allow);
        for finding in &report.findings {
            assert!(text.get(finding.start..finding.end).is_some_and(|span| !span.is_empty()), "{text:?}");
        }
        findings += report.findings.len();
        let redacted = report.redact(scanner(), &*text).unwrap();
        assert_eq!(scanner().scan_text(Hook::Context, &redacted).unwrap().verdict, Verdict::Allow);
    }
    assert!(findings > 50);
}

#[test]
fn normalising_twice_changes_nothing() {
    for text in debris(2000) {
        let once = normalize(&text, Normalization::Full, false);
        assert_eq!(normalize(&once, Normalization::Full, false), once, "{text:?}");
    }
}
