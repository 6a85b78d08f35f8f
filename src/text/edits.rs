//! Rewrites a text while recording what moved, so that spans can be traced back.

use std::ops::Range;

/// One replacement. Offsets are 32 bits wide because hostile text needs millions of these.
#[derive(Clone, Debug)]
struct Edit {
    before: Range<u32>,
    after: Range<u32>,
}

/// The replacements that one step made, in order. The bytes between them kept their length.
#[derive(Debug, Default)]
pub(crate) struct Edits(Vec<Edit>);

impl Edits {
    /// Records that `before` became `after`. Calls must go from left to right.
    pub(super) fn push(&mut self, before: Range<usize>, after: Range<usize>) {
        let narrow = |range: Range<usize>| range.start as u32..range.end as u32;
        let (before, after) = (narrow(before), narrow(after));
        match self.0.last_mut() {
            Some(last) if after.is_empty() && last.after == after => last.before.end = before.end,
            _ => self.0.push(Edit { before, after }),
        }
    }

    /// Where `span` was before the step. A span that cuts into a replacement takes all of it.
    pub(crate) fn source(&self, span: Range<usize>) -> Range<usize> {
        let start = match self.last_starting_before(span.start + 1) {
            None => span.start,
            Some(edit) if span.start < edit.after.end as usize => edit.before.start as usize,
            Some(edit) => edit.before.end as usize + (span.start - edit.after.end as usize),
        };
        if span.is_empty() {
            return start..start;
        }
        let end = match self.last_starting_before(span.end) {
            None => span.end,
            Some(edit) => edit.before.end as usize + span.end.saturating_sub(edit.after.end as usize),
        };
        start..end
    }

    /// Whether the step changed anything inside `span`.
    pub(super) fn touch(&self, span: &Range<usize>) -> bool {
        self.last_starting_before(span.end).is_some_and(|edit| edit.after.end as usize > span.start)
    }

    /// The spans that were replaced, in the text before the step.
    pub(super) fn replaced(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|edit| edit.before.start as usize..edit.before.end as usize)
    }

    fn last_starting_before(&self, offset: usize) -> Option<&Edit> {
        self.0[..self.0.partition_point(|edit| (edit.after.start as usize) < offset)].last()
    }
}

/// A text being rewritten from left to right. Nothing is copied until something is replaced.
pub(super) struct Rewriter<'a> {
    source: &'a str,
    done: usize,
    text: String,
    edits: Edits,
}

/// What a step made of a text.
pub(super) struct Rewritten {
    pub text: String,
    pub edits: Edits,
}

/// Decoded text of at least this many bytes is taken for a sentence, not a word in one.
const SENTENCE_BYTES: usize = 20;

impl<'a> Rewriter<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, done: 0, text: String::new(), edits: Edits::default() }
    }

    /// The end of the last replacement, where the next may start.
    pub fn done(&self) -> usize {
        self.done
    }

    pub fn replace(&mut self, span: Range<usize>, with: &str) {
        if self.source[span.clone()] == *with {
            return;
        }
        self.text.push_str(&self.source[self.done..span.start]);
        let start = self.text.len();
        self.text.push_str(with);
        self.done = span.end;
        self.edits.push(span, start..self.text.len());
    }

    pub fn replace_with_char(&mut self, span: Range<usize>, with: char) {
        self.replace(span, with.encode_utf8(&mut [0; 4]));
    }

    /// Replaces `span` with text that must not run into its neighbours.
    pub fn set_off(&mut self, span: Range<usize>, with: &str) {
        let gap = |neighbour: Option<char>| match neighbour {
            None => "",
            Some(_) if with.len() >= SENTENCE_BYTES => "\n\n",
            Some(c) if c.is_whitespace() => "",
            Some(_) => " ",
        };
        let before = gap(self.source[..span.start].chars().next_back());
        let after = gap(self.source[span.end..].chars().next());
        self.replace(span, &[before, with, after].concat());
    }

    /// The new text, or `None` if nothing was replaced.
    pub fn finish(mut self) -> Option<Rewritten> {
        if self.edits.0.is_empty() {
            return None;
        }
        self.text.push_str(&self.source[self.done..]);
        self.edits.0.shrink_to_fit();
        Some(Rewritten { text: self.text, edits: self.edits })
    }
}
