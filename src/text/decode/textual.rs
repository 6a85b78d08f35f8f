//! Tells decoded text from binary data.

use std::ops::Range;

use crate::text::unicode::runs;

/// Random bytes almost never stay printable for this long.
pub const CONVINCING_BYTES: usize = 24;
const MIN_DISTINCT_BYTES: u32 = 5;

/// Backspaces, colour codes and the NULs of UTF-16 occur in disguised text.
fn is_printable(c: char) -> bool {
    !c.is_control() || matches!(c, '\t' | '\n' | '\r' | '\0' | '\x08' | '\x1b')
}

/// `bytes` as a string, if all of it is text.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| text.chars().all(is_printable) && is_wordy(text))
}

fn is_wordy(text: &str) -> bool {
    let count = |test: fn(&u8) -> bool| text.bytes().filter(test).count();
    if text.len() < CONVINCING_BYTES {
        // Short ids are printable by chance, but seldom spell words.
        let letters: usize =
            text.chars().filter(|&c| c.is_alphabetic() || c == ' ').map(char::len_utf8).sum();
        let is_in_capitals = count(|byte| byte.is_ascii_uppercase() || *byte == b' ') == text.len();
        let is_in_sentence_case = count(u8::is_ascii_uppercase) * 3 <= text.len();
        is_in_capitals || (is_in_sentence_case && letters * 4 >= text.len() * 3)
    } else {
        count(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) * 5 >= text.len()
            && !text.contains("\0\0\0")
            && is_varied(text)
    }
}

/// Repeated symbols decode to repeated letters: "5252" and so on, as hex, is a row of Rs.
fn is_varied(text: &str) -> bool {
    let seen = text.bytes().fold(0u128, |seen, byte| seen | 1 << (byte % 128));
    seen.count_ones() >= MIN_DISTINCT_BYTES
}

/// The text in `bytes`, if they are text but for a stray byte here and there.
pub fn despite_stray_bytes(bytes: &[u8]) -> Option<String> {
    let valid = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let text: String = valid().filter(|&c| is_printable(c)).collect();
    (text.len() >= CONVINCING_BYTES && text.len() * 10 >= bytes.len() * 9 && is_wordy(&text)).then_some(text)
}

/// The convincing stretches of text among binary data.
pub fn stretches(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    bytes
        .utf8_chunks()
        .filter_map(move |chunk| {
            let start = end;
            end += chunk.valid().len() + chunk.invalid().len();
            (chunk.valid().len() >= CONVINCING_BYTES).then_some((start, chunk.valid()))
        })
        .flat_map(|(start, valid)| {
            runs(valid, is_printable)
                .filter(move |run| run.len() >= CONVINCING_BYTES && is_wordy(&valid[run.clone()]))
                .map(move |run| start + run.start..start + run.end)
        })
}
