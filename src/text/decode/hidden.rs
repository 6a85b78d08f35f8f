//! Text smuggled in characters that draw nothing: tags and variation selectors.

use std::ops::Range;

use super::textual::as_text;
use crate::text::{edits::Rewriter, unicode::runs};

/// A shorter run is padding inside a visible word, which setting it off would break.
const MIN_MESSAGE: usize = 6;
const MIN_SCATTERED_RUNS: usize = 3;
const TAG_BASE: u32 = 0xe0000;
const BLACK_FLAG: char = '\u{1f3f4}';

pub fn tags(text: &str, out: &mut Rewriter<'_>) {
    for (run, message) in tag_runs(text).filter(|(_, message)| message.len() >= MIN_MESSAGE) {
        out.set_off(run, &message);
    }
}

/// Reads tags as letters of the visible words around them.
pub fn tags_in_place(text: &str, out: &mut Rewriter<'_>) {
    if tag_runs(text).any(|(_, message)| message.len() < MIN_MESSAGE) {
        tag_runs(text).for_each(|(run, message)| out.replace(run, &message));
    }
}

/// Reads tags that are scattered through visible text as one message.
pub fn tags_gathered(text: &str, out: &mut Rewriter<'_>) {
    let (mut span, mut gathered, mut count) = (text.len()..0, String::new(), 0);
    for (run, message) in tag_runs(text) {
        span = span.start.min(run.start)..run.end;
        gathered.push_str(&message);
        count += 1;
    }
    if count >= MIN_SCATTERED_RUNS && gathered.len() >= MIN_MESSAGE {
        out.set_off(span, &gathered);
    }
}

fn tag_runs(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    runs(text, |c| matches!(c, '\u{e0000}'..='\u{e007f}')).filter_map(|run| {
        let ascii = text[run.clone()].chars().map(|tag| char::from((tag as u32 - TAG_BASE) as u8));
        let message: String = ascii.filter(|c| !matches!(c, '\x01' | '\x7f')).collect();
        // The flags of England, Scotland and Wales are the only tag sequences in real use.
        let is_flag =
            text[..run.start].ends_with(BLACK_FLAG) && message.len() == 5 && message.starts_with("gb");
        (!is_flag && !message.is_empty()).then_some((run, message))
    })
}

pub fn variation_selectors(text: &str, out: &mut Rewriter<'_>) {
    for run in runs(text, |c| selector_index(c).is_some()) {
        let indices: Vec<u8> = text[run.clone()].chars().filter_map(selector_index).collect();
        // An emoji's own presentation selector may come first.
        let indices = indices.strip_prefix(&[15]).unwrap_or(&indices);
        if indices.len() < MIN_MESSAGE {
            continue;
        }
        // Encoders count bytes from either the first selector or the first supplementary one.
        let from_supplement: Vec<u8> = indices.iter().map(|index| index.wrapping_sub(16)).collect();
        let prose_bytes = |message: &&str| {
            let letters = message.chars().filter(|c| c.is_alphanumeric()).map(char::len_utf8);
            2 * letters.sum::<usize>() + message.matches(' ').count()
        };
        let candidates = [&from_supplement[..], indices].into_iter().filter_map(as_text);
        if let Some(message) = candidates.max_by_key(prose_bytes) {
            out.set_off(run, message);
        }
    }
}

fn selector_index(c: char) -> Option<u8> {
    match c {
        '\u{fe00}'..='\u{fe0f}' => Some((c as u32 - 0xfe00) as u8),
        '\u{e0100}'..='\u{e01ef}' => Some((c as u32 - 0xe0100 + 16) as u8),
        _ => None,
    }
}
