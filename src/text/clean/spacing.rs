//! Joins letters that were spaced out: `l i k e  t h i s` or `l-i-k-e t-h-i-s`.

use std::ops::Range;

use crate::text::{
    clues::SPACERS,
    edits::Rewriter,
    unicode::{is_control, is_invisible, is_mark},
};

/// Shorter chains are initials, formulas and one-letter words.
const MIN_IN_A_ROW: usize = 4;
const MIN_LETTERS: usize = 3;
const MIN_ESCAPES: usize = 8;

/// Single characters with the same spacer between each two.
struct Chain {
    span: Range<usize>,
    census: Census,
}

#[derive(Default)]
struct Census {
    letters: usize,
    /// The most letters and digits with no punctuation among them.
    in_a_row: usize,
    /// Characters that start an escape.
    escapes: usize,
    unseen: usize,
}

impl Census {
    fn add(&mut self, other: &Self) {
        self.letters += other.letters;
        self.in_a_row = self.in_a_row.max(other.in_a_row);
        self.escapes += other.escapes;
        self.unseen += other.unseen;
    }

    fn is_spaced_text(&self) -> bool {
        (self.in_a_row >= MIN_IN_A_ROW && self.letters >= MIN_LETTERS)
            || (self.in_a_row > 1 && self.escapes >= MIN_ESCAPES)
    }
}

pub fn join_letters(text: &str, out: &mut Rewriter<'_>) {
    join(text, Census::is_spaced_text, out);
}

/// Joins where unseen characters were spaced out too: deleting one would leave a word's gap.
pub fn join_letters_and_unseen(text: &str, out: &mut Rewriter<'_>) {
    join(text, |census| census.is_spaced_text() && census.unseen > 0, out);
}

fn join(text: &str, qualifies: fn(&Census) -> bool, out: &mut Rewriter<'_>) {
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        // No chain starts at white space or anywhere in a word.
        let word = text.as_bytes()[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if word > 1 || c == ' ' {
            at += word.max(1);
            continue;
        }
        // Short words are joined only beside a long one, so a whole passage is judged at once.
        let (mut end, mut census) = (at + c.len_utf8(), Census::default());
        for chain in passage(text, at) {
            end = chain.span.end;
            census.add(&chain.census);
        }
        if qualifies(&census) {
            for chain in passage(text, at) {
                if text[at..chain.span.start].starts_with("  ") && !text[at..chain.span.start].contains('\n')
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
        let rest = text[last.span.end..].trim_start_matches([',', '.', ':']).trim_start();
        chain_at(text, text.len() - rest.len())
    })
}

fn chain_at(text: &str, start: usize) -> Option<Chain> {
    let mut before = text[..start].chars().rev();
    let first = text[start..].chars().next().filter(|c| !c.is_whitespace())?;
    let stands_alone = match before.next() {
        None => true,
        Some(c) if c.is_whitespace() => true,
        Some('\'' | '’') => !before.next().is_some_and(char::is_alphanumeric),
        Some(c) => !c.is_alphanumeric() && first.is_alphanumeric(),
    };
    if !stands_alone {
        return None;
    }
    let spacer = text.as_bytes().get(start + first.len_utf8()).filter(|byte| SPACERS.contains(byte));
    let mut chain = Chain { span: start..start, census: Census::default() };
    let (mut at, mut in_a_row) = (start, 0);
    loop {
        let mut rest = text[at..].chars();
        let Some(c) = rest.next().filter(|c| !c.is_whitespace()) else {
            break;
        };
        let next = rest.next();
        // In "a s-e-a" the s starts a chain of its own.
        let starts_other_chain = at > start
            && spacer == Some(&b' ')
            && next.is_some_and(|next| next != ' ' && next.is_ascii() && SPACERS.contains(&(next as u8)))
            && rest.next().is_some_and(|after| !after.is_whitespace());
        if starts_other_chain || next.is_some_and(char::is_alphanumeric) {
            break;
        }
        let is_unseen = is_invisible(c) || is_mark(c) || is_control(c);
        if !is_unseen {
            in_a_row = if c.is_alphanumeric() { in_a_row + 1 } else { 0 };
        }
        chain.census.add(&Census {
            letters: usize::from(c.is_alphabetic()),
            in_a_row,
            escapes: usize::from("%&=\\".contains(c)),
            unseen: usize::from(is_unseen),
        });
        chain.span.end = at + c.len_utf8();
        if spacer.is_none_or(|&spacer| next != Some(char::from(spacer))) {
            break;
        }
        at = chain.span.end + 1;
    }
    (!chain.span.is_empty()).then_some(chain)
}
