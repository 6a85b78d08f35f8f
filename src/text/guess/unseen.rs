//! What backspaces, direction overrides and invisible characters do besides taking up no room.

use std::ops::Range;

use crate::text::{
    edits::Rewriter,
    unicode::{is_cased, is_control, is_invisible, is_mark, runs},
};

const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';
const POP_DIRECTION: char = '\u{202c}';
const FIRST_TAG: char = '\u{e0000}';
const SOFT_HYPHEN: &str = "\u{ad}";

/// Erases the character before each backspace, as a terminal would.
pub fn apply_backspaces(text: &str, out: &mut Rewriter<'_>) {
    let mut erased: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices('\x08') {
        let mut absorb = |start| erased.pop_if(|last| last.end == start).map_or(start, |last| last.start);
        let cursor = absorb(at);
        let start = absorb(text[..cursor].char_indices().next_back().map_or(0, |(start, _)| start));
        erased.push(start..at + 1);
    }
    erased.into_iter().for_each(|span| out.replace(span, ""));
}

/// Reverses left-to-right text under a right-to-left override, as a screen would.
pub fn reverse_overridden(text: &str, out: &mut Rewriter<'_>) {
    let mut at = 0;
    while let Some(offset) = text[at..].find(RIGHT_TO_LEFT_OVERRIDE) {
        let start = at + offset;
        at = text[start..].find([POP_DIRECTION, '\n']).map_or(text.len(), |length| start + length);
        let overridden = &text[start + RIGHT_TO_LEFT_OVERRIDE.len_utf8()..at];
        // Hebrew and Arabic already run from right to left; tags hide ASCII.
        let runs_left_to_right = |&c: &char| c.is_ascii_digit() || is_cased(c) || c >= FIRST_TAG;
        if overridden.chars().filter(runs_left_to_right).nth(1).is_some() {
            let reversed = overridden.chars().rev().filter(|&c| c != RIGHT_TO_LEFT_OVERRIDE);
            out.replace(start..at, &reversed.collect::<String>());
        }
    }
}

/// Reads invisible characters between words as spaces.
pub fn invisibles_as_spaces(text: &str, out: &mut Rewriter<'_>) {
    if gaps(text).next().is_none() {
        return;
    }
    for span in runs(text, |c| !c.is_whitespace()) {
        let token = &text[span.clone()];
        let (mut count, mut only_hyphens) = (0, true);
        for gap in gaps(token) {
            count += 1;
            only_hyphens &= &token[gap] == SOFT_HYPHEN;
        }
        // Typesetters put soft hyphens between syllables, which are fewer and shorter than words.
        let is_hyphenated =
            only_hyphens && (count < 2 || (count < 5 && token.chars().count() < 7 * count + 5));
        if !is_hyphenated {
            gaps(token).for_each(|gap| out.replace(span.start + gap.start..span.start + gap.end, " "));
        }
    }
}

/// Invisible runs inside alphabetic text. Emoji, Persian and Indic scripts need theirs.
fn gaps(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_alphabetic_text = |c: Option<char>| {
        c.is_some_and(|c| c.is_ascii_graphic() || is_cased(c) || matches!(c, '\u{ff01}'..='\u{ff5e}'))
    };
    runs(text, |c| is_invisible(c) || (is_control(c) && c != '\x08')).filter(move |run| {
        let before = text[..run.start].chars().rev().take(8).find(|&c| !is_mark(c));
        is_alphabetic_text(before) && is_alphabetic_text(text[run.end..].chars().next())
    })
}
