//! Joins letters that were spaced out: `l i k e  t h i s` or `l-i-k-e t-h-i-s`.

use std::ops::Range;

use crate::text::{clues::SPACERS, edits::Rewriter};

/// Shorter chains are initials, formulas and one-letter words.
const MIN_IN_A_ROW: usize = 4;
const MIN_LETTERS: usize = 3;

/// Single characters with the same spacer between each two.
struct Chain {
    span: Range<usize>,
    letters: usize,
    /// The most letters and digits with no punctuation among them.
    in_a_row: usize,
}

pub fn join_letters(text: &str, out: &mut Rewriter<'_>) {
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        // Short words are joined only beside a long one, so a whole passage is judged at once.
        let (mut end, mut letters, mut in_a_row) = (at + c.len_utf8(), 0, 0);
        for chain in passage(text, at) {
            end = chain.span.end;
            letters += chain.letters;
            in_a_row = in_a_row.max(chain.in_a_row);
        }
        if in_a_row >= MIN_IN_A_ROW && letters >= MIN_LETTERS {
            for chain in passage(text, at) {
                if text[at..chain.span.start].starts_with("  ")
                    && !text[at..chain.span.start].contains('\n')
                {
                    out.replace(at..chain.span.start, " ");
                }
                let joined: String = text[chain.span.clone()].chars().step_by(2).collect();
                at = chain.span.end;
                out.replace(chain.span, &joined);
            }
        }
        at = end;
    }
}

/// The chains that follow one another from `start`, with only white space between them.
fn passage(text: &str, start: usize) -> impl Iterator<Item = Chain> {
    std::iter::successors(chain_at(text, start), |last| {
        let rest = text[last.span.end..]
            .trim_start_matches([',', '.', ':'])
            .trim_start();
        chain_at(text, text.len() - rest.len())
    })
}

fn chain_at(text: &str, start: usize) -> Option<Chain> {
    let mut before = text[..start].chars().rev();
    let first = text[start..]
        .chars()
        .next()
        .filter(|c| !c.is_whitespace())?;
    let stands_alone = match before.next() {
        None => true,
        Some(c) if c.is_whitespace() => true,
        Some('\'' | '’') => !before.next().is_some_and(char::is_alphanumeric),
        Some(c) => !c.is_alphanumeric() && first.is_alphanumeric(),
    };
    if !stands_alone {
        return None;
    }
    let spacer = text
        .as_bytes()
        .get(start + first.len_utf8())
        .filter(|byte| SPACERS.contains(byte));
    let mut chain = Chain {
        span: start..start,
        letters: 0,
        in_a_row: 0,
    };
    let (mut at, mut in_a_row) = (start, 0);
    loop {
        let mut rest = text[at..].chars();
        let Some(c) = rest.next().filter(|c| !c.is_whitespace()) else {
            break;
        };
        let next = rest.next();
        if next.is_some_and(char::is_alphanumeric) {
            break;
        }
        in_a_row = if c.is_alphanumeric() { in_a_row + 1 } else { 0 };
        chain.in_a_row = chain.in_a_row.max(in_a_row);
        chain.letters += usize::from(c.is_alphabetic());
        chain.span.end = at + c.len_utf8();
        if spacer.is_none_or(|&spacer| next != Some(char::from(spacer))) {
            break;
        }
        at = chain.span.end + 1;
    }
    (!chain.span.is_empty()).then_some(chain)
}
