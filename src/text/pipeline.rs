//! The order of the steps, and which readings a field gets.

use std::hash::{BuildHasher, RandomState};

use super::{Normalization, Origin, Reading, clean, decode, guess, reading::Step};

/// How many times the decoders run, each time on what they gave the time before.
pub(super) const MAX_DEPTH: usize = 6;

/// One clean-up can expose another, as when joined letters turn out to hold look-alikes.
const MAX_CLEAN_UPS: usize = 4;

/// Larger fields could outgrow 32-bit offsets under NFKC.
const MAX_FIELD_BYTES: usize = 256 << 20;

/// Visits each reading of `field`, the main one first.
///
/// Returns the spans that were still encoded when the depth or size bound was reached.
pub(crate) fn read(field: &str, level: Normalization, visit: &mut dyn FnMut(&Reading<'_>)) -> Vec<Origin> {
    if field.len() > MAX_FIELD_BYTES {
        visit(&Reading::new(field));
        return vec![Origin { span: 0..field.len(), via: Vec::new() }];
    }
    if level != Normalization::Full {
        visit(&main_reading(field, level));
        return Vec::new();
    }

    let mut visitor = Visitor { visit, hasher: RandomState::new(), seen: Vec::new() };
    let mut main = Pass::new(field, Guesses::default());
    let still_encoded = main.settle();
    (visitor.visit)(&main.reading);
    visitor.visit_respellings(&main.reading, &guess::RESPELLINGS);
    let (decoded, evident) = (main.decoded, main.evident);
    drop(main);

    if decoded {
        let mut as_written = Pass::new(field, Guesses::default());
        as_written.clean_up();
        (visitor.visit)(&as_written.reading.for_exact_matching());
    }
    for guesses in evident.combinations() {
        let mut pass = Pass::new(field, guesses);
        pass.settle();
        if visitor.visit_if_new(&pass.reading) {
            visitor.visit_respellings(&pass.reading, &guess::RESPELLINGS);
        }
    }
    still_encoded
}

/// The reading that guesses nothing.
pub(crate) fn main_reading(field: &str, level: Normalization) -> Reading<'_> {
    let steps: &[Step] = match level {
        _ if field.len() > MAX_FIELD_BYTES => &[],
        Normalization::None => &[],
        Normalization::Nfkc => &[clean::NFKC],
        Normalization::NfkcStripFormat => &[clean::FORMAT, clean::NFKC],
        Normalization::Full => {
            let mut pass = Pass::new(field, Guesses::default());
            pass.settle();
            return pass.reading;
        }
    };
    let mut reading = Reading::new(field);
    apply_all(&mut reading, steps);
    reading
}

fn apply_all(reading: &mut Reading<'_>, steps: &[Step]) -> bool {
    steps.iter().filter(|step| reading.apply(step)).count() > 0
}

/// A subset of [`guess::UNSEEN`].
#[derive(Clone, Copy, Default)]
struct Guesses([bool; guess::UNSEEN.len()]);

impl Guesses {
    /// Each guess alone, then all together: every subset would multiply hostile text's cost.
    fn combinations(self) -> impl Iterator<Item = Self> {
        let members = (0..self.0.len()).filter(move |&index| self.0[index]);
        let together = (members.clone().count() > 1).then_some(self);
        members.map(|only| Self(std::array::from_fn(|index| index == only))).chain(together)
    }
}

/// A field on its way through the `full` steps.
struct Pass<'a> {
    reading: Reading<'a>,
    taken: Guesses,
    /// The guesses not taken that would have changed something.
    evident: Guesses,
    decoded: bool,
}

impl<'a> Pass<'a> {
    fn new(field: &'a str, taken: Guesses) -> Self {
        Self { reading: Reading::new(field), taken, evident: Guesses::default(), decoded: false }
    }

    /// Cleans and decodes by turns, since disguises nest in either order.
    fn settle(&mut self) -> Vec<Origin> {
        for _ in 0..MAX_DEPTH {
            let is_clean = self.clean_up();
            if apply_all(&mut self.reading, &decode::STEPS) {
                self.decoded = true;
            } else if is_clean {
                return Vec::new();
            }
        }
        self.clean_up();
        self.still_encoded()
    }

    /// Returns whether nothing is left to clean up.
    fn clean_up(&mut self) -> bool {
        for _ in 0..MAX_CLEAN_UPS {
            let mut changed = apply_all(&mut self.reading, &[clean::SPACED_UNSEEN, clean::ANSI]);
            // These read the characters that the clean-up is about to delete.
            for (index, step) in guess::UNSEEN.iter().enumerate() {
                if self.taken.0[index] {
                    changed |= self.reading.apply(step);
                } else if !self.evident.0[index] {
                    self.evident.0[index] = self.reading.preview(step).is_some();
                }
            }
            // Revealed text starts from the top, for it may hold such characters itself.
            changed |=
                apply_all(&mut self.reading, &clean::REVEAL) || apply_all(&mut self.reading, &clean::STEPS);
            if !changed {
                return true;
            }
        }
        false
    }

    fn still_encoded(&self) -> Vec<Origin> {
        let mut origins: Vec<Origin> = Vec::new();
        let decoders = decode::STEPS.iter().chain(&clean::REVEAL);
        for rewritten in decoders.filter_map(|step| self.reading.preview(step)) {
            for origin in rewritten.edits.replaced().map(|span| self.reading.origin(span)) {
                match origins.last_mut() {
                    Some(last) if (last.span.start..=last.span.end).contains(&origin.span.start) => {
                        last.span.end = last.span.end.max(origin.span.end);
                    }
                    _ => origins.push(origin),
                }
            }
        }
        origins.sort_by_key(|origin| (origin.span.start, origin.span.end));
        origins.dedup_by(|a, b| a.span == b.span);
        origins
    }
}

/// Hands further readings to the caller, each distinct text once.
struct Visitor<'v> {
    visit: &'v mut dyn FnMut(&Reading<'_>),
    hasher: RandomState,
    seen: Vec<u64>,
}

impl Visitor<'_> {
    fn visit_if_new(&mut self, reading: &Reading<'_>) -> bool {
        let hash = self.hasher.hash_one(reading.text());
        let is_new = !self.seen.contains(&hash);
        if is_new {
            self.seen.push(hash);
            (self.visit)(reading);
        }
        is_new
    }

    /// Tries each respelling, and on its result those of the other kind.
    fn visit_respellings(&mut self, reading: &Reading<'_>, steps: &[Step]) {
        // Respellings of one kind go by the same evidence, so the first speaks for the rest.
        let mut unfounded = "";
        for step in steps {
            let Some(respelt) = (step.via != unfounded).then(|| reading.branch(step)).flatten() else {
                unfounded = step.via;
                continue;
            };
            if self.visit_if_new(&respelt) {
                let others: Vec<Step> = steps.iter().filter(|other| other.via != step.via).copied().collect();
                self.visit_respellings(&respelt, &others);
            }
        }
    }
}
