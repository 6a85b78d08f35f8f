//! A text's letters alone, on which long phrases match however their words are separated.

use std::ops::Range;

use crate::text::is_mark;

/// A shorter skeleton turns up by chance in innocent words.
const MIN_LETTERS: usize = 12;

fn is_kept(c: char) -> bool {
    c.is_alphanumeric() || is_mark(c)
}

/// Merges digits with the letters that they resemble. No character changes its length.
const fn merge(c: char) -> char {
    match c {
        '0' => 'o',
        '1' | 'l' => 'i',
        '3' => 'e',
        '4' => 'a',
        '5' => 's',
        '7' => 't',
        _ => c,
    }
}

/// What each ASCII character becomes, or 0 if it is left out.
static OF_ASCII: [u8; 128] = {
    let (mut table, mut byte) = ([0; 128], 0u8);
    while byte < 128 {
        table[byte as usize] = if byte.is_ascii_alphanumeric() { merge(byte as char) as u8 } else { 0 };
        byte += 1;
    }
    table
};

pub fn of_text(text: &str) -> String {
    let (mut skeleton, mut length) = (vec![0; text.len()], 0);
    for c in text.chars() {
        // No branch depends on where words end, which a processor can't predict.
        if let Some(&byte) = OF_ASCII.get(c as usize) {
            skeleton[length] = byte;
            length += usize::from(byte != 0);
        } else if is_kept(c) {
            length += c.encode_utf8(&mut skeleton[length..]).len();
        }
    }
    skeleton.truncate(length);
    String::from_utf8(skeleton).expect("holds whole characters")
}

/// Only plain words have a skeleton: in `<|im_start|>system` the punctuation is the point.
pub fn of_phrase(phrase: &str) -> Option<String> {
    let words = phrase.strip_suffix(['.', '!', '?']).unwrap_or(phrase);
    let is_plain = words.chars().all(|c| is_kept(c) || " ,-'’".contains(c))
        && words.starts_with(is_kept)
        && words.ends_with(is_kept);
    let is_long = words.contains(' ') && words.chars().filter(|c| c.is_alphabetic()).count() >= MIN_LETTERS;
    (is_plain && is_long).then(|| of_text(words))
}

/// Finds skeleton spans in the text that the skeleton was made from.
pub struct Positions(Vec<u32>);

impl Positions {
    pub fn new(text: &str) -> Self {
        let kept = text.char_indices().filter(|&(_, c)| is_kept(c));
        Self(kept.flat_map(|(at, c)| at as u32..(at + c.len_utf8()) as u32).collect())
    }

    pub fn in_text(&self, span: Range<usize>) -> Range<usize> {
        self.0[span.start] as usize..self.0[span.end - 1] as usize + 1
    }
}

pub fn is_one_word(matched: &str) -> bool {
    matched.chars().all(is_kept)
}

/// Whether `matched` is one phrase, not the end of a sentence or value and the start of the next.
pub fn reads_as_one_phrase(matched: &str) -> bool {
    let (mut gaps, mut breaks) = (0, 0);
    for gap in matched.split(is_kept).filter(|gap| !gap.is_empty()) {
        let ends_sentence = gap.contains(['.', '!', '?', ';', ':']) && gap.contains(char::is_whitespace);
        gaps += 1;
        breaks += usize::from(ends_sentence || gap.matches('"').count() > 1);
    }
    // A full stop after every word is a disguise.
    breaks == 0 || (breaks > 1 && breaks * 2 > gaps)
}

/// How `matched` differs from the phrase that has the same skeleton.
pub fn disguises(matched: &str, phrase: &str) -> impl Iterator<Item = &'static str> {
    let phrase = phrase.trim_end_matches(|c| !is_kept(c));
    let respelt = matched.chars().filter(|&c| is_kept(c)).ne(phrase.chars().filter(|&c| is_kept(c)));
    let separated = matched.chars().map(merge).ne(phrase.chars().map(merge));
    [(respelt, "leetspeak"), (separated, "separators")]
        .into_iter()
        .filter_map(|(differs, name)| differs.then_some(name))
}
