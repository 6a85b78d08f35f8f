//! One way to read a field, and the way back from it to the field's bytes.

use std::{borrow::Cow, ops::Range, rc::Rc};

use super::{
    clues::Clues,
    edits::{Edits, Rewriter, Rewritten},
};

/// Removes one disguise.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The disguise's name in a finding.
    pub via: &'static str,
    /// A cheap test that lets most text skip the step.
    pub applies: fn(&Clues) -> bool,
    pub rewrite: fn(&str, &mut Rewriter<'_>),
}

/// One way to read a field. Letter case, line breaks and punctuation are kept.
pub(crate) struct Reading<'a> {
    text: Cow<'a, str>,
    clues: Clues,
    /// The steps that changed something, oldest first. The texts between them are dropped.
    history: Vec<(&'static str, Rc<Edits>)>,
    exact_only: bool,
}

/// Where a span of a reading came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// Bytes of the original field, on character boundaries.
    pub span: Range<usize>,
    /// The disguises removed inside the span, outermost first.
    pub via: Vec<&'static str>,
}

impl<'a> Reading<'a> {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Traces a span of [`Self::text`] back to the field, by a binary search for each step.
    pub(crate) fn origin(&self, mut span: Range<usize>) -> Origin {
        let mut via = Vec::new();
        for (name, edits) in self.history.iter().rev() {
            if edits.touch(&span) {
                via.retain(|inner| inner != name);
                via.insert(0, *name);
            }
            span = edits.source(span);
        }
        Origin { span, via }
    }

    /// Whether this is the undecoded text, which a decoded reading supersedes for the encoder.
    pub(crate) fn exact_only(&self) -> bool {
        self.exact_only
    }

    pub(super) fn new(field: &'a str) -> Self {
        Self { text: field.into(), clues: Clues::of(field), history: Vec::new(), exact_only: false }
    }

    pub(super) fn for_exact_matching(self) -> Self {
        Self { exact_only: true, ..self }
    }

    /// What `step` would make of the text, if anything.
    pub(super) fn preview(&self, step: &Step) -> Option<Rewritten> {
        if !(step.applies)(&self.clues) {
            return None;
        }
        let mut rewriter = Rewriter::new(&self.text);
        (step.rewrite)(&self.text, &mut rewriter);
        rewriter.finish()
    }

    /// Takes `step`, and returns whether it changed anything.
    pub(super) fn apply(&mut self, step: &Step) -> bool {
        let Some(Rewritten { text, edits }) = self.preview(step) else {
            return false;
        };
        self.clues = Clues::of(&text);
        self.text = text.into();
        self.history.push((step.via, Rc::new(edits)));
        true
    }

    /// A new reading with `step` taken, if that changes anything.
    pub(super) fn branch(&self, step: &Step) -> Option<Reading<'static>> {
        let Rewritten { text, edits } = self.preview(step)?;
        let mut history = self.history.clone();
        history.push((step.via, Rc::new(edits)));
        Some(Reading { clues: Clues::of(&text), text: text.into(), history, exact_only: false })
    }
}
