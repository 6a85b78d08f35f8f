//! Finds the stretches that look more like English after ROT13 than before.

use std::ops::Range;

use super::{english::is_common_pair, leet::letter_for};
use crate::text::{
    edits::Rewriter,
    unicode::{ends_sentence, runs},
};

/// What a pair of letters earns if it is common only after rotation.
const GAIN: i8 = 4;
/// What it loses if it is common only as written.
const LOSS: i8 = -6;
/// What it loses if it is common neither way, as in ids and other languages.
const NOISE: i8 = -2;
const ENOUGH_EVIDENCE: i32 = 26;
/// How far the score may fall within a stretch.
const MAX_DIP: i32 = 24;
/// How many bytes beyond a stretch the edge of its sentence is looked for.
const MAX_REACH: usize = 64;

pub const fn rotate(byte: u8) -> u8 {
    match byte {
        b'a'..=b'm' | b'A'..=b'M' => byte + 13,
        b'n'..=b'z' | b'N'..=b'Z' => byte - 13,
        _ => byte,
    }
}

static SCORES: [[i8; 128]; 128] = {
    let mut scores = [[0; 128]; 128];
    let mut index = 0;
    while index < 128 * 128 {
        scores[index / 128][index % 128] = score((index / 128) as u8, (index % 128) as u8);
        index += 1;
    }
    scores
};

const fn score(first: u8, second: u8) -> i8 {
    if !first.is_ascii_alphanumeric() || !second.is_ascii_alphanumeric() {
        return 0;
    }
    if (first.is_ascii_digit() && second.is_ascii_digit())
        || (first.is_ascii_lowercase() && second.is_ascii_uppercase())
    {
        return NOISE;
    }
    let as_written = is_common_pair(as_letter(first), as_letter(second));
    let rotated = is_common_pair(as_letter(rotate(first)), as_letter(rotate(second)));
    match (as_written, rotated) {
        // Runs of one letter, as in 0xffffffff, say nothing.
        (_, true) if first == second => 0,
        (false, true) => GAIN,
        (true, false) => LOSS,
        (true, true) => 1,
        (false, false) => NOISE,
    }
}

/// Digits that stand for letters pass through ROT13 unchanged.
const fn as_letter(byte: u8) -> u8 {
    match letter_for(byte) {
        Some(letter) => letter,
        None => byte,
    }
}

/// The score of the pair that ends at `at`.
fn score_at(bytes: &[u8], at: usize) -> i32 {
    let index = |at: usize| usize::from(bytes[at].min(127));
    i32::from(SCORES[index(at.saturating_sub(1))][index(at)])
}

pub fn respell(text: &str, out: &mut Rewriter<'_>) {
    let bytes = text.as_bytes();
    let mut done = 0;
    while let Some(core) = next_stretch(bytes, done) {
        let stretch = widen(bytes, core, done);
        done = stretch.end;
        let is_hex = |byte: &u8| byte.is_ascii_hexdigit() || !byte.is_ascii_alphabetic();
        if bytes[stretch.clone()].iter().all(is_hex) {
            continue;
        }
        for word in runs(&text[stretch.clone()], |c| c.is_ascii_alphabetic()) {
            let word = stretch.start + word.start..stretch.start + word.end;
            let rotated: String = text[word.clone()].bytes().map(rotate).map(char::from).collect();
            out.replace(word, &rotated);
        }
    }
}

/// The next span whose pairs add up to enough evidence. It starts and ends with ASCII.
fn next_stretch(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    // This loop sees all plain text, so it only adds.
    let mut sum = 0;
    let reached = (from + 1..bytes.len()).find(|&at| {
        sum = (sum + score_at(bytes, at)).max(0);
        sum >= ENOUGH_EVIDENCE
    })?;
    let start = peak(bytes, (from + 1..=reached).rev()).unwrap_or(reached) - 1;
    let end = peak(bytes, reached..bytes.len()).unwrap_or(reached) + 1;
    Some(start..end)
}

/// The position at which the running score is highest, giving up after a deep dip.
fn peak(bytes: &[u8], positions: impl Iterator<Item = usize>) -> Option<usize> {
    let (mut dip, mut peak) = (0, None);
    for at in positions {
        dip -= score_at(bytes, at);
        if dip < 0 {
            (dip, peak) = (0, Some(at));
        } else if dip > MAX_DIP {
            break;
        }
    }
    peak
}

/// Widens `core` to its sentence where little speaks against that, and otherwise to whole words.
fn widen(bytes: &[u8], core: Range<usize>, floor: usize) -> Range<usize> {
    let is_neutral = |span: Range<usize>| span.map(|at| score_at(bytes, at)).sum::<i32>() > -MAX_DIP / 2;
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric();
    let start = (floor..=core.start)
        .rev()
        .take(MAX_REACH)
        .find(|&at| at == floor || ends_sentence(bytes, at - 1))
        .filter(|&start| is_neutral(start..core.start))
        .unwrap_or_else(|| core.start - bytes[floor..core.start].iter().rev().take_while(in_word).count());
    let end = (core.end..=bytes.len())
        .take(MAX_REACH)
        .find(|&at| at == bytes.len() || ends_sentence(bytes, at))
        .filter(|&end| is_neutral(core.end..end))
        .unwrap_or_else(|| core.end + bytes[core.end..].iter().take_while(in_word).count());
    start..end
}
