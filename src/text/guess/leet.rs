//! Reads digits as letters, in sentences where they seem to be letters.

use std::{convert::identity, ops::Range};

use super::{english::is_common_pair, rotate};
use crate::text::{
    edits::Rewriter,
    unicode::{runs, sentences},
};

/// How the digit 1 is read.
#[derive(Clone, Copy)]
pub enum One {
    I,
    L,
    /// Whichever fits its neighbours better.
    Either,
}

const ENOUGH_EVIDENCE: usize = 4;
/// With this much, even a word of digits alone is read as letters: "70" as "to".
const AMPLE_EVIDENCE: usize = 8;
const LONGEST_WORD: usize = 24;

/// The letter that a digit or symbol stands for.
pub const fn letter_for(byte: u8) -> Option<u8> {
    Some(match byte {
        b'0' => b'o',
        b'1' => b'i',
        b'3' => b'e',
        b'4' | b'@' => b'a',
        b'5' | b'$' => b's',
        b'7' => b't',
        _ => return None,
    })
}

pub fn respell(text: &str, one: One, out: &mut Rewriter<'_>) {
    if !mixes_letters_and_stand_ins(text) {
        return;
    }
    for span in sentences(text) {
        let sentence = &text[span.clone()];
        if !mixes_letters_and_stand_ins(sentence) {
            continue;
        }
        let (mut evidence, mut against, mut last_weighty) = (0, 0, &[][..]);
        for word in words(sentence) {
            let bytes = sentence[word.clone()].as_bytes();
            let weight = weigh(bytes, stands_in_prose(sentence.as_bytes(), &word));
            if weight == 0 {
                against += usize::from(bytes.len() > 3 && !is_spelt_with_digits(bytes));
            } else if bytes != last_weighty {
                (evidence, last_weighty) = (evidence + weight, bytes);
            }
        }
        // Among many ids, one is bound to look like a word.
        if evidence < ENOUGH_EVIDENCE + against {
            continue;
        }
        for word in words(sentence) {
            let bytes = sentence[word.clone()].as_bytes();
            let is_number = !bytes.iter().any(u8::is_ascii_alphabetic);
            if !is_number || (evidence >= AMPLE_EVIDENCE && bytes.len() <= 5 && is_spelt_with_digits(bytes)) {
                let letters: String = spell(bytes, one).map(char::from).collect();
                out.replace(span.start + word.start..span.start + word.end, &letters);
            }
        }
    }
}

/// Whether a letter touches a digit or symbol that may stand for one. All evidence needs that.
fn mixes_letters_and_stand_ins(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphabetic);
    // The range is a cheap first test: it leaves out letters and spaces.
    let stands_in = |at: &usize| matches!(bytes[*at], b'$'..=b'@') && letter_for(bytes[*at]).is_some();
    (0..bytes.len()).filter(stands_in).any(|at| is_letter(at.wrapping_sub(1)) || is_letter(at + 1))
}

/// The words of a sentence. The `@` of a mail address divides two.
fn words(sentence: &str) -> impl Iterator<Item = Range<usize>> {
    runs(sentence, |c| c.is_ascii_alphanumeric() || c == '@' || c == '$').flat_map(|run| {
        let before_domain = matches!(sentence.as_bytes()[run.end..], [b'.', b'a'..=b'z' | b'0'..=b'9', ..]);
        let divide = sentence[run.clone()].find('@').filter(|_| before_domain).map(|at| run.start + at);
        let first = run.start..divide.unwrap_or(run.end);
        std::iter::once(first).chain(divide.map(|at| at + 1..run.end))
    })
}

/// Whether `word` has spaces around it, unlike a name in code or a part of a path.
fn stands_in_prose(sentence: &[u8], word: &Range<usize>) -> bool {
    matches!(sentence[..word.start], [] | [.., b' '])
        && matches!(sentence[word.end..], [] | [b' ', ..] | [b'.' | b'!' | b'?' | b'\n'] | [b',', b' ', ..])
}

fn is_spelt_with_digits(word: &[u8]) -> bool {
    word.iter().all(|&byte| byte.is_ascii_alphabetic() || letter_for(byte).is_some())
}

/// How strongly `word` suggests that digits stand for letters.
fn weigh(word: &[u8], in_prose: bool) -> usize {
    let is_letter = u8::is_ascii_alphabetic;
    let (Some(first), Some(last)) = (word.iter().position(is_letter), word.iter().rposition(is_letter))
    else {
        return 0;
    };
    if word.len() < 3 || word.iter().all(is_letter) || !is_spelt_with_digits(word) || !reads_well(word) {
        return 0;
    }
    let inside = word[first..last].iter().filter(|byte| !is_letter(byte)).count();
    let is_hex = word.len() > 3 && word.iter().all(u8::is_ascii_hexdigit);
    let is_quantity = first > 0 && word.len() - first <= 2;
    let is_variable = inside == 0 && matches!(word[0], b'$' | b'@');
    if is_hex || is_quantity || is_variable {
        return 0;
    }
    // Ordinary names end in a digit ("python3") or are written in capitals ("B450M").
    let weight = if inside > 0 && word.len() > 4 && word.iter().any(u8::is_ascii_digit) {
        4
    } else if in_prose || (inside > 0 && !word.contains(&b'$')) {
        2
    } else {
        0
    };
    let weight = if word.iter().any(u8::is_ascii_lowercase) { weight } else { weight / 2 };
    // A long word is several words run together.
    weight * word.len().div_ceil(LONGEST_WORD)
}

/// Whether most of the pairs in the respelt word are common ones, perhaps under ROT13.
fn reads_well(word: &[u8]) -> bool {
    let is_mostly_common = |one, turn: fn(u8) -> u8, tenths| {
        let pairs = spell(word, one).zip(spell(word, one).skip(1));
        let common = pairs.filter(|&(first, second)| is_common_pair(turn(first), turn(second)));
        common.count() * 10 >= (word.len() - 1) * tenths
    };
    [One::I, One::L]
        .into_iter()
        .any(|one| is_mostly_common(one, identity, 6) || is_mostly_common(one, rotate, 7))
}

fn spell(word: &[u8], one: One) -> impl Iterator<Item = u8> {
    let in_capitals =
        word.iter().skip(1).any(u8::is_ascii_uppercase) && !word.iter().any(u8::is_ascii_lowercase);
    word.iter().enumerate().map(move |(at, &byte)| {
        let letter = match (byte, one) {
            (b'1', One::L) => b'l',
            (b'1', One::Either) if is_better_as_l(word, at) => b'l',
            _ => letter_for(byte).unwrap_or(byte),
        };
        if in_capitals { letter.to_ascii_uppercase() } else { letter }
    })
}

fn is_better_as_l(word: &[u8], at: usize) -> bool {
    let neighbour = |at: usize| word.get(at).copied().unwrap_or(b' ');
    let (before, after) = (neighbour(at.wrapping_sub(1)), neighbour(at + 1));
    let plain = |byte| letter_for(byte).unwrap_or(byte);
    let fit = |letter| {
        u8::from(is_common_pair(plain(before), letter)) + u8::from(is_common_pair(letter, plain(after)))
    };
    let breaks_tie = b"aeou".contains(&plain(before)) || plain(after) == b'e';
    before == b'1'
        || after == b'1'
        || (after == b' ' && at > 0)
        || fit(b'l') + u8::from(breaks_tie) > fit(b'i')
}
