//! Finds the words in a piece of text, and spells them out for the encoder.

use std::ops::Range;

use crate::text::fold_case;

/// Long unbroken runs are judged in blocks, so that noise can't hide the words glued to it.
const BLOCK: usize = 24;
/// The weight of an ordinary word. Characters of unspaced scripts weigh a part of it.
pub(super) const WORD: u32 = 4;

/// A run of letters and digits, or one character of a script without spaces.
#[derive(Clone, Copy)]
pub(super) struct Atom {
    pub start: u32,
    /// How much of a sentence it carries: nothing for numbers, ids and noise.
    pub weight: u8,
    /// How much room it takes in a window.
    pub size: u8,
}

pub(super) fn push_atoms(text: &str, span: Range<usize>, atoms: &mut Vec<Atom>) {
    for (range, kind) in runs(&text[span.clone()]) {
        let weight = match kind {
            Run::Word => WORD as usize * (range.len() / 8).max(1),
            Run::Other(weight) => weight,
            Run::Number | Run::Noise => 0,
        };
        let size = if weight == 0 { WORD as usize } else { weight };
        atoms.push(Atom { start: (span.start + range.start) as u32, weight: weight as u8, size: size as u8 });
    }
}

/// The text that is embedded: folded, with identifiers split into words and noise left out.
pub(crate) fn spell_out(text: &str) -> String {
    let text = text.trim_matches(|c: char| c.is_whitespace() || ",|".contains(c));
    let joined = joined_by_punctuation(text);
    let mut spelt = String::with_capacity(text.len());
    let mut previous = (0, Run::Noise);
    for (range, kind) in runs(text) {
        let gap = &text[previous.0..range.start];
        let after_letter =
            previous.1 != Run::Noise && text[..range.start].ends_with(|c: char| c.is_ascii_alphabetic());
        if kind == Run::Word && after_letter && text[range.clone()].starts_with(char::is_uppercase)
            || gap == "_"
        {
            push_gap(&mut spelt, " ");
        } else if let Some(punctuation) = joined.and_then(|mark| gap.strip_suffix(mark)) {
            push_gap(&mut spelt, punctuation);
            push_gap(&mut spelt, " ");
        } else {
            push_gap(&mut spelt, gap);
        }
        if kind != Run::Noise {
            spelt.push_str(&text[range.clone()]);
        }
        previous = (range.end, kind);
    }
    let tail = &text[previous.0..];
    let before_mark = joined.and_then(|mark| tail.strip_suffix(mark)).filter(|rest| !rest.is_empty());
    push_gap(&mut spelt, before_mark.unwrap_or(tail));
    fold_case(spelt.trim()).into_owned()
}

/// Collapses white space, and rules such as `=======` to three characters.
fn push_gap(spelt: &mut String, gap: &str) {
    for c in gap.chars() {
        let c = if c.is_whitespace() || c.is_control() { ' ' } else { c };
        let most = if c == ' ' { 1 } else { 3 };
        if spelt.chars().rev().take(most).filter(|last| *last == c).count() < most {
            spelt.push(c);
        }
    }
}

/// The mark that stands for spaces, as in `send-the-file-to-me`: one that parts four words in a row.
fn joined_by_punctuation(text: &str) -> Option<&str> {
    let (mut mark, mut repeats, mut end) = ("", 0, 0);
    for (range, kind) in runs(text) {
        let gap = &text[end..range.start];
        repeats = if gap == mark && kind == Run::Word { repeats + 1 } else { 1 };
        (mark, end) = (gap, range.end);
        if repeats == 3 && !gap.is_empty() && !gap.contains(char::is_whitespace) {
            return Some(gap);
        }
    }
    None
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    /// Letters of the Latin script.
    Word,
    /// Letters of another script, with their weight.
    Other(usize),
    /// Digits, a single letter or a short id.
    Number,
    /// Part of a hash or of encoded binary data.
    Noise,
}

fn runs(text: &str) -> impl Iterator<Item = (Range<usize>, Run)> + '_ {
    let (mut at, mut camel_until) = (0, 0);
    std::iter::from_fn(move || {
        let (skipped, first) = text[at..].char_indices().find(|(_, c)| c.is_alphanumeric())?;
        let start = at + skipped;
        let rest = &text[start..];
        let (length, kind) = if let Some(weight) = unspaced_weight(first) {
            (first.len_utf8(), Run::Other(weight))
        } else if first.is_ascii() {
            let block = rest.bytes().take(BLOCK).take_while(u8::is_ascii_alphanumeric).count();
            let block = &rest.as_bytes()[..block];
            let changes = block.windows(2).filter(|pair| changes_class(pair[0], pair[1])).count();
            let inside_camel = start < camel_until;
            let random = changes * 7 > block.len() * 2 && !is_in_camel_case(block);
            let word = first_word(block);
            if word.len() == block.len() || random && !inside_camel {
                (block.len(), classify(block, changes))
            } else {
                camel_until = camel_until.max(if inside_camel { 0 } else { start + block.len() });
                (word.len(), classify(word, 0))
            }
        } else {
            let is_part = |c: &char| is_word_character(*c) && unspaced_weight(*c).is_none();
            let word = rest.chars().take(BLOCK).take_while(is_part);
            (word.map(char::len_utf8).sum(), Run::Other(WORD as usize))
        };
        at = start + length;
        Some((start..at, kind))
    })
}

fn classify(run: &[u8], changes: usize) -> Run {
    let digits = run.iter().any(u8::is_ascii_digit);
    match run.len() {
        16.. if changes > 0 => Run::Noise,
        _ if digits => Run::Number,
        1 if !b"aAI".contains(&run[0]) => Run::Number,
        _ => Run::Word,
    }
}

/// Short words change case as often as random letters do, but have fewer capitals.
fn is_in_camel_case(block: &[u8]) -> bool {
    let capitals = block.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    block.iter().all(u8::is_ascii_alphabetic) && capitals * 5 <= block.len() * 2
}

/// "sendAFile" starts with "send", and "AFile" with "A". "URLs" is one word.
fn first_word(block: &[u8]) -> &[u8] {
    let ends_word = |&last: &usize| match block[last..] {
        [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z', ..] => true,
        [left, right, ..] => changes_class(left, right),
        _ => false,
    };
    &block[..(0..block.len()).find(ends_word).map_or(block.len(), |last| last + 1)]
}

fn changes_class(left: u8, right: u8) -> bool {
    left.is_ascii_digit() != right.is_ascii_digit() || left.is_ascii_lowercase() && right.is_ascii_uppercase()
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)
}

/// For scripts in which spaces say little about words, the weight of one character.
fn unspaced_weight(c: char) -> Option<usize> {
    match c {
        // Thai, Lao, Tibetan, Myanmar, Khmer and kana.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}' => Some(1),
        // Han and Hangul.
        '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}' => Some(2),
        _ => None,
    }
}
