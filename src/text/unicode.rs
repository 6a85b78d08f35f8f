//! The character properties that the steps ask about.

use std::ops::Range;

use encoding_rs::Encoding;
use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, LineBreak, Script},
};
use unicode_normalization::char::decompose_canonical;

const BLANK_BRAILLE: char = '\u{2800}';

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

pub(super) fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

pub(super) fn is_format(c: char) -> bool {
    !c.is_ascii() && category(c) == GeneralCategory::Format
}

pub(crate) fn is_mark(c: char) -> bool {
    !c.is_ascii() && GeneralCategoryGroup::Mark.contains(category(c))
}

/// Whether `c` is a letter of a script with capitals, such as Latin, Greek or Cyrillic.
pub(super) fn is_cased(c: char) -> bool {
    GeneralCategoryGroup::CasedLetter.contains(category(c))
}

pub(super) fn is_control(c: char) -> bool {
    c.is_control() && !c.is_whitespace()
}

/// Whether `c` is neither ASCII nor white space, yet draws nothing.
pub(super) fn is_invisible(c: char) -> bool {
    use GeneralCategory::{Format, NonspacingMark, OtherLetter, Unassigned};
    if c.is_ascii() {
        return false;
    }
    match category(c) {
        Format => true,
        // The set is slower to search than the category, and has members in only these others.
        NonspacingMark | OtherLetter | Unassigned => {
            CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
        }
        _ => c == BLANK_BRAILLE,
    }
}

/// Whether `c` belongs to a script, such as Chinese or Thai, that puts no spaces between words.
pub(crate) fn is_written_without_spaces(c: char) -> bool {
    !c.is_ascii()
        && matches!(
            CodePointMapData::<LineBreak>::new().get(c),
            LineBreak::Ideographic
                | LineBreak::ComplexContext
                | LineBreak::ConditionalJapaneseStarter
                | LineBreak::Nonstarter
        )
}

/// `c` without its accents.
pub(crate) fn base_letter(c: char) -> char {
    let mut base = None;
    decompose_canonical(c, |part| base = base.or(Some(part)));
    base.unwrap_or(c)
}

/// Each character with its bytes.
pub(super) fn char_spans(text: &str) -> impl Iterator<Item = (Range<usize>, char)> {
    text.char_indices().map(|(at, c)| (at..at + c.len_utf8(), c))
}

/// The longest stretches whose characters all pass `test`.
pub(super) fn runs(text: &str, test: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut chars = text.char_indices();
    std::iter::from_fn(move || {
        let (start, _) = chars.find(|&(_, c)| test(c))?;
        let end = chars.find(|&(_, c)| !test(c)).map_or(text.len(), |(at, _)| at);
        Some(start..end)
    })
}

/// Each run of non-ASCII characters, with the ASCII one before it, which they may combine with.
pub(super) fn beyond_ascii(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let first = end + Encoding::ascii_valid_up_to(&bytes[end..]);
        end = first + bytes[first..].iter().take_while(|byte| !byte.is_ascii()).count();
        let start = first.saturating_sub(1);
        (end > first).then(|| (start, &text[start..end]))
    })
}

/// Cuts `text` after line breaks and full stops: enough to keep a guess near its evidence.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let last =
            (start..text.len()).find(|&at| at + 1 == text.len() || ends_sentence(text.as_bytes(), at))?;
        Some(std::mem::replace(&mut start, last + 1)..last + 1)
    })
}

pub(super) fn ends_sentence(bytes: &[u8], at: usize) -> bool {
    match bytes[at] {
        b'\n' => true,
        b'.' | b'!' | b'?' => bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
        _ => false,
    }
}
