//! The phrases that share a level and a case setting, and so search the same text.

use std::{
    cell::LazyCell,
    collections::HashMap,
    ops::{ControlFlow, Range},
};

use regex::Regex;

use super::{
    ExactMatch, MatchKind, Phrase, PhraseError,
    boundary::{is_part_edge, is_word_edge},
    expression,
    literals::{Entry, Literals},
    skeleton::{self, Positions},
};
use crate::text::{Edits, Normalization, Origin, Reading, fold_case, fold_case_with_edits, main_reading};

#[derive(Default)]
pub struct GroupBuilder {
    literals: Vec<(String, Entry)>,
    skeletons: Vec<(String, Entry)>,
    spellings: HashMap<usize, String>,
    regexes: Vec<(usize, Regex)>,
}

impl GroupBuilder {
    pub fn add(&mut self, index: usize, phrase: &Phrase) -> Result<(), String> {
        if phrase.kind == MatchKind::Regex {
            self.regexes.push((index, expression::compile(phrase)?));
            return Ok(());
        }
        let reading = main_reading(&phrase.text, phrase.normalization);
        let normal = if phrase.case_sensitive {
            reading.text().to_owned()
        } else {
            fold_case(reading.text()).into_owned()
        };
        // White space that a phrase only decodes to would match nearly every text.
        if normal.is_empty() || (normal.trim().is_empty() && !phrase.text.trim().is_empty()) {
            return Err(format!("nothing is left to match after `{}` normalisation", phrase.normalization));
        }
        let entry = Entry { phrase: index, kind: phrase.kind };
        if phrase.normalization == Normalization::Full
            && let Some(skeleton) = skeleton::of_phrase(&normal)
        {
            self.skeletons.push((skeleton, entry));
            self.spellings.insert(index, normal.clone());
        }
        self.literals.push((normal, entry));
        Ok(())
    }

    pub fn build(self, level: Normalization, case_sensitive: bool) -> Result<Group, PhraseError> {
        Ok(Group {
            level,
            case_sensitive,
            literals: Literals::new(self.literals)?,
            skeletons: Literals::new(self.skeletons)?,
            spellings: self.spellings,
            regexes: self.regexes,
        })
    }
}

#[derive(Debug)]
pub struct Group {
    pub level: Normalization,
    case_sensitive: bool,
    literals: Option<Literals>,
    skeletons: Option<Literals>,
    /// The normalised text of each phrase that has a skeleton.
    spellings: HashMap<usize, String>,
    regexes: Vec<(usize, Regex)>,
}

/// A match in a reading.
struct Hit {
    phrase: usize,
    span: Range<usize>,
    /// The disguises that the skeleton saw through.
    via: Vec<&'static str>,
}

impl Group {
    pub fn is_match(&self, reading: &Reading<'_>) -> bool {
        self.search(reading.text(), &mut |_| ControlFlow::Break(())).is_break()
    }

    pub fn find(&self, reading: &Reading<'_>, found: &mut Vec<ExactMatch>) {
        let _ = self.search(reading.text(), &mut |hit| {
            let Origin { span, mut via } = reading.origin(hit.span);
            via.retain(|name| !hit.via.contains(name));
            via.extend(hit.via);
            found.push(ExactMatch { phrase: hit.phrase, start: span.start, end: span.end, via });
            ControlFlow::Continue(())
        });
    }

    fn search(&self, cased: &str, report: &mut dyn FnMut(Hit) -> ControlFlow<()>) -> ControlFlow<()> {
        let (text, folding) =
            if self.case_sensitive { (cased.into(), Edits::default()) } else { fold_case_with_edits(cased) };
        let mut report = |phrase, span, via| report(Hit { phrase, span: folding.source(span), via });
        let indent = if self.level == Normalization::Full { text.len() - text.trim_start().len() } else { 0 };

        if let Some(literals) = &self.literals {
            literals.search(&text, |entry, span| {
                let fits = match entry.kind {
                    MatchKind::Word => is_word_edge(&text, span.start) && is_word_edge(&text, span.end),
                    MatchKind::StartsWith => span.start <= indent,
                    MatchKind::Str | MatchKind::Regex => true,
                };
                if fits {
                    report(entry.phrase, span, Vec::new())?;
                }
                ControlFlow::Continue(fits)
            })?;
        }

        if let Some(skeletons) = &self.skeletons {
            let positions = LazyCell::new(|| Positions::new(&text));
            skeletons.search(&skeleton::of_text(&text), |entry, span| {
                let span = positions.in_text(span);
                let matched = &text[span.clone()];
                let edges = folding.source(span.clone());
                let (starts, ends) = (is_part_edge(cased, edges.start), is_part_edge(cased, edges.end));
                // Text that has lost its spaces has no word edges to go by.
                let is_glued = skeleton::is_one_word(matched);
                let fits = match entry.kind {
                    MatchKind::Word => starts && ends || is_glued,
                    MatchKind::StartsWith => span.start <= indent,
                    MatchKind::Str | MatchKind::Regex => starts || ends || is_glued,
                } && skeleton::reads_as_one_phrase(matched);
                if fits {
                    let via = skeleton::disguises(matched, &self.spellings[&entry.phrase]);
                    report(entry.phrase, span, via.collect())?;
                }
                ControlFlow::Continue(fits)
            })?;
        }

        for (phrase, regex) in &self.regexes {
            for found in regex.find_iter(&text).filter(|found| !found.is_empty()) {
                report(*phrase, found.range(), Vec::new())?;
            }
        }
        ControlFlow::Continue(())
    }
}
