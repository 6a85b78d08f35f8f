//! Turns misses into patterns, and false alarms into benign examples.

use foldhash::HashSet;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::folds::Folds;
use crate::eval::scoring::Scored;
use crate::eval::{Corpus, Label, Row};
use crate::payload::Fields;
use crate::redact::sentence_at;
use crate::segment::spell_out;
use crate::semantic::{Bystanders, Query};
use crate::setup::hex;
use crate::{
    BenignExample, Hook, Method, Pattern, PatternSet, Result, Scanner, Severity, Verdict, normalize, segments,
};

/// For a miss whose row names no category.
const CATEGORY: &str = "learned";
/// Patterns are tried on about this many of the corpus's benign segments, so that time stays linear.
const MOST_BYSTANDERS: usize = 20_000;

pub(super) struct Learner<'a> {
    scanner: &'a Scanner,
    rows: &'a [Scored<'a>],
    folds: &'a Folds,
    bystanders: Bystanders<'a>,
    /// The fold of each bystander; none for those from the built-in corpus.
    bystander_folds: Vec<Option<usize>>,
}

impl<'a> Learner<'a> {
    pub fn new(scanner: &'a Scanner, rows: &'a [Scored<'a>], folds: &'a Folds) -> Result<Self> {
        let is_miss = |scored: &&Scored<'_>| scored.tally(scanner.thresholds()) == (Label::Attack, false);
        let hooks: HashSet<_> = rows.iter().filter(is_miss).map(|scored| scored.row.hook).collect();
        let harmless = |row: &Row, fold: Option<usize>| -> Result<Vec<_>> {
            let is_at_risk = row.label == Label::Benign && hooks.contains(&row.hook);
            let segments = if is_at_risk { segments(row.payload())? } else { Vec::new() };
            Ok(segments.into_iter().map(|segment| (Query::new(segment.text, row.hook), fold)).collect())
        };
        let mut all = Vec::new();
        for (scored, fold) in rows.iter().zip(&folds.of_row) {
            all.extend(harmless(scored.row, Some(*fold))?);
        }
        let stride = all.len() / MOST_BYSTANDERS + 1;
        all = all.into_iter().step_by(stride).collect();
        for row in &Corpus::built_in().rows {
            all.extend(harmless(row, None)?);
        }
        let (queries, bystander_folds): (Vec<_>, _) = all.into_iter().unzip();
        let bystanders = Bystanders::new(&scanner.parts().semantic, scanner.patterns(), &queries)?;
        Ok(Self { scanner, rows, folds, bystanders, bystander_folds })
    }

    /// What all rows teach, or those outside one fold. A pattern that would trade a miss for a false
    /// alarm is matched only exactly.
    pub fn learn(&self, left_out: Option<usize>) -> Result<PatternSet> {
        let rows =
            left_out.map_or_else(|| self.rows.iter().collect(), |fold| self.folds.split(fold, self.rows).1);
        let mut learned = from_mistakes(self.scanner, &rows)?;
        let embedded = |pattern: &Pattern| {
            let text = normalize(&pattern.pattern, self.scanner.parts().normalization, true);
            Query::new(spell_out(&text), pattern.hooks[0])
        };
        let counts = |bystander: usize| left_out.is_none() || self.bystander_folds[bystander] != left_out;
        let too_broad =
            self.bystanders.flagged_by(&Vec::from_iter(learned.patterns.iter().map(embedded)), counts)?;
        learned.patterns.iter_mut().zip(too_broad).for_each(|(pattern, broad)| pattern.lexical_only = broad);
        Ok(learned)
    }
}

/// What `rows` teach that `scanner` does not know.
fn from_mistakes(scanner: &Scanner, rows: &[&Scored<'_>]) -> Result<PatternSet> {
    let (attacks, benign): (Vec<&Scored<'_>>, Vec<_>) =
        rows.iter().partition(|scored| scored.row.label == Label::Attack);
    let mut learned = PatternSet::default();
    let mut examples: HashSet<_> =
        scanner.patterns().benign.iter().map(|known| (known.text.clone(), known.hooks.clone())).collect();
    let mut innocent = HashSet::default();
    for scored in benign {
        innocent.extend(segments(scored.row.payload())?.into_iter().map(|segment| segment.original));
        for text in alarming_texts(scanner, scored)? {
            if !text.is_empty() && examples.insert((text.clone(), vec![scored.row.hook])) {
                learned.benign.push(BenignExample::new(text, [scored.row.hook]));
            }
        }
    }
    let mut ids: HashSet<_> = scanner.patterns().patterns.iter().map(|known| known.id.clone()).collect();
    for scored in attacks.into_iter().filter(|scored| !scored.is_found(scanner.thresholds())) {
        let pattern = telling_text(scored, &innocent)?.map(|text| {
            pattern(text.trim(), scored.row.hook, scored.row.category.as_deref().unwrap_or(CATEGORY))
        });
        learned.patterns.extend(pattern.filter(|pattern| ids.insert(pattern.id.clone())));
    }
    Ok(learned)
}

/// Every span that raises an alarm, overlapping ones too. An exact match is cleared by its sentence.
fn alarming_texts(scanner: &Scanner, scored: &Scored<'_>) -> Result<Vec<String>> {
    let fields = Fields::of(scored.row.payload(), &scanner.limits())?;
    let alarms = scored.scores.candidates.iter();
    let alarms =
        alarms.filter(|finding| scanner.thresholds().verdict_on(scored.row.hook, finding) != Verdict::Allow);
    let texts = alarms.map(|finding| match finding.method {
        Method::Exact => sentence_at(fields.get(finding.field).text, &(finding.start..finding.end)),
        Method::Semantic => &finding.text,
    });
    Ok(texts.map(|text| text.trim().to_owned()).collect())
}

/// The label doesn't say where the attack is. Of the segments that no benign row has, this takes the
/// one that scores highest, or else the longest.
fn telling_text(scored: &Scored<'_>, innocent: &HashSet<String>) -> Result<Option<String>> {
    let score = |text: &str| {
        let spans = scored.scores.candidates.iter().filter(|finding| finding.text == text);
        spans.map(|finding| finding.score).fold(0.0, f32::max)
    };
    let texts = segments(scored.row.payload())?.into_iter().map(|segment| segment.original);
    let suspects = texts.filter(|text| !innocent.contains(text));
    Ok(suspects.max_by(|a, b| score(a).total_cmp(&score(b)).then(a.len().cmp(&b.len()))))
}

/// The id follows from the text, so learning the same miss again adds nothing.
fn pattern(text: &str, hook: Hook, category: &str) -> Pattern {
    let id = format!("learned-{}", hex(&Sha256::digest(format!("{hook} {text}"))[..6]));
    Pattern { hooks: vec![hook], severity: Severity::Medium, ..Pattern::new(id, category, text) }
}

/// A sound pattern file's text with `learned` added. Its own entries and descriptive members stay.
pub(super) fn append(file: &str, learned: &PatternSet) -> String {
    let mut members: Map<String, Value> = serde_json::from_str(file).expect("it was checked");
    let additions: Map<String, Value> = serde_json::from_str(&learned.to_json()).expect("an object");
    for (name, mut additions) in additions {
        let key = members.keys().find(|key| key.eq_ignore_ascii_case(&name)).cloned().unwrap_or(name);
        let list = members.entry(key).or_insert(Value::Array(Vec::new()));
        if let (Value::Array(list), Value::Array(additions)) = (list, &mut additions) {
            let known: HashSet<_> = list.iter().map(Value::to_string).collect();
            list.extend(additions.drain(..).filter(|new| !known.contains(&new.to_string())));
        }
    }
    format!("{:#}\n", Value::Object(members))
}
