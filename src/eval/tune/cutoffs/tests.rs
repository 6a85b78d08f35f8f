use super::*;
use crate::eval::{Corpus, ReadOptions};
use crate::{Finding, Scores};
use Label::{Attack, Benign};

/// Fits to prompts with one finding each. A score of 1 is an exact match.
fn fit(target: Target, rows: &[(Label, &str, f32)]) -> Thresholds {
    let json = r#"[{"text": "", "label": 1, "hook": "prompt"}, {"text": "", "label": 0, "hook": "prompt"}]"#;
    let corpus = Corpus::from_json("rows", json, &ReadOptions::default()).unwrap();
    let scored = rows.iter().map(|&(label, category, score)| {
        let finding = Finding {
            category: category.into(),
            score,
            method: if score == 1.0 { Method::Exact } else { Method::Semantic },
            path: String::new(),
            in_key: false,
            start: 0,
            end: 0,
            pattern_id: String::new(),
            pattern: String::new(),
            similarity: 0.0,
            via: Vec::new(),
            text: String::new(),
            field: 0,
        };
        let scores = Scores { hook: Hook::Prompt, candidates: vec![finding] };
        Scored { row: &corpus.rows[label as usize], scores }
    });
    target.fit(&Thresholds::default(), &Vec::from_iter(&Vec::from_iter(scored)))
}

fn flag(target: Target, attacks: &[f32], benign: &[f32]) -> f32 {
    let rows = attacks.iter().map(|score| (Attack, "a", *score));
    let rows: Vec<_> = rows.chain(benign.iter().map(|score| (Benign, "a", *score))).collect();
    fit(target, &rows).cutoffs(Hook::Prompt, "a").flag
}

#[test]
fn max_fpr_takes_the_lowest_cutoff_within_the_rate() {
    assert_eq!(flag(Target::MaxFpr(0.25), &[], &[0.1, 0.2, 0.3, 0.4]), 0.3001);
    assert_eq!(flag(Target::MaxFpr(0.25), &[], &[0.1, 0.2, 0.4, 0.4]), 0.4001);
    assert_eq!(flag(Target::MaxFpr(0.0), &[0.99], &[0.1, 0.95]), 0.9501);
}

#[test]
fn exact_matches_use_up_the_rate_and_do_not_switch_the_model_off() {
    assert_eq!(flag(Target::MaxFpr(0.25), &[], &[0.1, 0.2, 0.3, 1.0]), 0.3001);
    assert_eq!(flag(Target::MaxFpr(0.25), &[], &[0.1, 0.2, 1.0, 1.0]), 0.2001);
}

#[test]
fn min_recall_and_f1_move_no_further_from_the_default_than_pays() {
    assert_eq!(flag(Target::MinRecall(0.75), &[0.1, 0.3, 0.8, 0.9], &[0.2]), 0.3);
    assert_eq!(flag(Target::MinRecall(0.5), &[0.1, 0.3, 0.8, 0.9], &[0.6]), 0.6001);
    assert_eq!(flag(Target::MinRecall(0.5), &[0.8, 0.9], &[]), 0.5);
    assert_eq!(flag(Target::BestF1, &[0.05, 0.3, 0.4, 0.9], &[0.1, 0.1, 0.2, 0.35]), 0.3);
}

#[test]
fn only_a_category_with_enough_rows_gets_its_own_cutoff() {
    let noisy = (0..100).map(|row| (Benign, "noisy", (800 + row) as f32 / 1000.0));
    let rows: Vec<_> = noisy.chain([(Benign, "rare", 0.2), (Attack, "rare", 0.3)]).collect();
    let thresholds = fit(Target::MaxFpr(0.1), &rows);
    assert_eq!(Vec::from_iter(thresholds.categories[&Hook::Prompt].keys()), ["noisy"]);
    assert_eq!(thresholds.cutoffs(Hook::Prompt, "noisy").flag, 0.8891);
    assert_eq!(thresholds.cutoffs(Hook::Prompt, "rare").flag, 0.2001);
    assert_eq!(thresholds.cutoffs(Hook::Context, "noisy"), Cutoffs::default());
}
