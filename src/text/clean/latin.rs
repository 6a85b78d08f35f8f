//! Brings Latin letters, and letters that pose as Latin, back to ASCII.

use std::ops::Range;

use icu_properties::props::Script;
use unicode_security::skeleton;

use crate::text::{
    edits::Rewriter,
    unicode::{base_letter, beyond_ascii, char_spans, is_cased, is_mark, runs, script, sentences},
};

/// From a to z. No Unicode property ties these to their letters, and there is no small capital x.
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";

/// Look-alikes that Unicode's confusables don't lead to ASCII.
const OTHER_TWINS: [(char, char); 9] = [
    ('ε', 'e'),
    ('κ', 'k'),
    ('χ', 'x'),
    ('ω', 'w'),
    ('к', 'k'),
    ('м', 'm'),
    ('п', 'n'),
    ('ь', 'b'),
    ('є', 'e'),
];

/// Strips marks from Latin letters, and from ASCII generally. Other scripts need theirs.
pub fn strip_marks(text: &str, out: &mut Rewriter<'_>) {
    let spans = beyond_ascii(text).flat_map(|(offset, part)| {
        char_spans(part).map(move |(span, c)| (offset + span.start..offset + span.end, c))
    });
    let mut chars = spans.peekable();
    while let Some((mut span, c)) = chars.next() {
        if !c.is_ascii() && script(c) != Script::Latin {
            continue;
        }
        while let Some((mark, _)) = chars.next_if(|&(_, next)| is_mark(next)) {
            span.end = mark.end;
        }
        if span.len() > 1 {
            // Small-capital generators write ǫ for q.
            let is_q = c == 'ǫ' && text[span.end..].starts_with('ᴜ');
            out.replace_with_char(span, if is_q { 'q' } else { base_letter(c) });
        }
    }
}

/// The ASCII letter that `c` can pass for.
fn twin(c: char) -> Option<char> {
    let small_capital =
        |c| SMALL_CAPITALS.chars().zip('a'..='z').find(|&(small, _)| small == c).map(|(_, letter)| letter);
    // Thorn resembles p, but is an ordinary letter where it is used.
    if c == 'þ' {
        return None;
    }
    if let Some(&(_, letter)) = OTHER_TWINS.iter().find(|&&(other, _)| other == c) {
        return Some(letter);
    }
    small_capital(c).or_else(|| {
        let mut buffer = [0; 4];
        let mut shapes = skeleton(c.encode_utf8(&mut buffer)).filter(|&shape| !is_mark(shape));
        match (shapes.next()?, shapes.next()) {
            (_, Some(_)) => None,
            // The skeleton writes l for the capital I too.
            ('l', _) if c.is_uppercase() && c != 'Ł' => Some('I'),
            (shape, _) if shape.is_ascii_alphabetic() => Some(shape),
            (shape, _) => small_capital(shape),
        }
    })
}

/// Remembers twins, since a text has few distinct letters and the look-up is slow.
struct Twins([(char, Option<char>); 256]);

impl Twins {
    fn of(&mut self, c: char) -> Option<char> {
        let slot = &mut self.0[c as usize % 256];
        if slot.0 != c {
            *slot = (c, twin(c));
        }
        slot.1
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Latin,
    /// Latin letters with look-alikes from another script.
    Mixed,
    /// Look-alikes alone, like the Russian "сор": its sentence decides.
    Ambiguous,
    Foreign,
}

/// Folds look-alikes and small capitals in words that pose as Latin.
pub fn fold_lookalikes(text: &str, out: &mut Rewriter<'_>) {
    let has_letters =
        |text: &str| beyond_ascii(text).any(|(_, part)| part.chars().any(|c| !c.is_ascii() && is_in_word(c)));
    if !has_letters(text) {
        return;
    }
    let mut twins = Twins([('\0', None); 256]);
    for sentence in sentences(text).filter(|span| has_letters(&text[span.clone()])) {
        let mut present = [false; 4];
        for word in words(text, &sentence) {
            present[classify(&text[word], &mut twins) as usize] = true;
        }
        let [latin, mixed, _, foreign] = present;
        if !latin && !mixed {
            continue;
        }
        for word in words(text, &sentence) {
            let poses_as_latin = match classify(&text[word.clone()], &mut twins) {
                Word::Latin | Word::Mixed => true,
                // A lone letter among plain words is a symbol, as in "α decay".
                Word::Ambiguous => !foreign && (mixed || text[word.clone()].chars().nth(1).is_some()),
                Word::Foreign => false,
            };
            if poses_as_latin {
                for (span, c) in char_spans(&text[word.clone()]).filter(|(_, c)| !c.is_ascii()) {
                    if let Some(letter) = twins.of(c) {
                        out.replace_with_char(word.start + span.start..word.start + span.end, letter);
                    }
                }
            }
        }
    }
}

fn is_in_word(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { is_cased(c) || script(c) == Script::Inherited }
}

fn words(text: &str, sentence: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let offset = sentence.start;
    runs(&text[sentence.clone()], is_in_word).map(move |word| offset + word.start..offset + word.end)
}

fn classify(word: &str, twins: &mut Twins) -> Word {
    let (mut latin, mut borrowed) = (false, false);
    for c in word.chars().filter(|&c| is_cased(c)) {
        if c.is_ascii() || script(c) == Script::Latin {
            latin = true;
        } else if twins.of(c).is_some() {
            borrowed = true;
        } else {
            return Word::Foreign;
        }
    }
    match (latin, borrowed) {
        (true, true) => Word::Mixed,
        (true, false) => Word::Latin,
        (false, _) => Word::Ambiguous,
    }
}
