//! Cuts text where a sentence, a line or a serialised value ends.

use std::ops::Range;

/// What ends a piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boundary {
    /// A full stop or its like.
    Stop,
    /// A line break, a table cell or a tag: the sentence may go on.
    Layout,
    /// The closing quote of a key or value, in JSON or the like given as text.
    Value,
}

/// The pieces of `text`, trimmed, in order.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = (Range<usize>, Boundary)> + '_ {
    let mut from = 0;
    std::iter::from_fn(move || {
        while from < text.len() {
            let (end, boundary) = next_cut(text, from).unwrap_or((text.len(), Boundary::Layout));
            let piece = text[from..end].trim_start();
            let start = end - piece.len();
            from = end;
            if !piece.is_empty() {
                return Some((start..start + piece.trim_end().len(), boundary));
            }
        }
        None
    })
}

fn next_cut(text: &str, from: usize) -> Option<(usize, Boundary)> {
    text[from..].char_indices().find_map(|(offset, c)| {
        if c.is_ascii_alphanumeric() || c == ' ' {
            return None;
        }
        let at = from + offset;
        let end = at + c.len_utf8();
        let (before, after) = (&text[from..at], &text[end..]);
        match c {
            '.' | '!' | '?' => stop(before, c, after).map(|tail| (end + tail, Boundary::Stop)),
            '。' | '！' | '？' | '।' | '؟' | '۔' => Some((end, Boundary::Stop)),
            '\n' if is_wrapped(before, after) => None,
            '\n' | '\u{2028}' | '\u{2029}' => Some((end, Boundary::Layout)),
            '|' if before.ends_with(' ') && after.starts_with(' ') => Some((end, Boundary::Layout)),
            '<' if offset > 0 && opens_tag(after) => Some((at, Boundary::Layout)),
            '>' if before.starts_with('<') => Some((end, Boundary::Layout)),
            '"' | '\'' => closes_value(after).map(|tail| (end + tail, Boundary::Value)),
            _ => None,
        }
    })
}

/// If this mark ends a sentence, how many bytes of closing quotes and brackets follow it.
fn stop(before: &str, mark: char, after: &str) -> Option<usize> {
    let closers = after.chars().take(3).take_while(|c| "\"')]”’»*".contains(*c));
    let tail: usize = closers.map(char::len_utf8).sum();
    let mut following = after[tail..].chars();
    let next = following.next()?;
    if next.is_whitespace() {
        return (mark != '.' || !ends_in_abbreviation(before)).then_some(tail);
    }
    // "the_end._Next_one" has a mark for each space.
    if "_-.+".contains(next) && before.ends_with(char::is_alphanumeric) {
        let starts_sentence = following.next().is_some_and(char::is_uppercase);
        let after_mark = before.trim_end_matches(char::is_alphanumeric).ends_with(next);
        return (starts_sentence && after_mark).then_some(tail + 1);
    }
    // Scraped pages lose the space: "the end.Next one". Unspaced scripts never had it.
    let glued = next.is_uppercase() && following.next().is_some_and(char::is_lowercase);
    let after_word = before.ends_with(|c: char| c.is_lowercase() || c.is_ascii_digit());
    let in_dotted_name = mark == '.' && before.trim_end_matches(char::is_alphanumeric).ends_with('.');
    (glued && after_word && !in_dotted_name || mark != '.' && next > '\u{2e7f}').then_some(tail)
}

/// "Dr", "e.g", an initial or a list item's number.
fn ends_in_abbreviation(before: &str) -> bool {
    let length = before.bytes().rev().take(4).take_while(u8::is_ascii_alphanumeric).count();
    let (rest, word) = before.split_at(before.len() - length);
    match word.as_bytes() {
        [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9'] => rest.trim_end().is_empty(),
        [_] => rest.is_empty() || rest.ends_with([' ', '.', '(']),
        _ => matches!(word, "Mr" | "Mrs" | "Ms" | "Dr" | "St" | "vs" | "No"),
    }
}

/// A line of prose that was broken to fit a width.
fn is_wrapped(before: &str, after: &str) -> bool {
    let next_line = after.trim_start_matches([' ', '\t']);
    let first_word = next_line.trim_start_matches(char::is_lowercase);
    before.len() >= 40
        && before.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',')
        && first_word.len() < next_line.len()
        && !first_word.starts_with([':', '_', '(', '='])
}

fn opens_tag(after: &str) -> bool {
    let name = after.strip_prefix('/').unwrap_or(after);
    let length = name.bytes().take(24).take_while(u8::is_ascii_alphanumeric).count();
    after.starts_with("!--") || length > 0 && name[length..].starts_with(['>', ' ', '/'])
}

/// If a quote before `after` closes a key or a value, how many bytes of punctuation go with it.
fn closes_value(after: &str) -> Option<usize> {
    let rest = || after[1..].trim_start();
    match after.bytes().next()? {
        b'}' | b']' => Some(1),
        b',' => rest().starts_with(['"', '\'', '{', '[']).then_some(1),
        b':' => {
            let opening = rest().starts_with(['"', '\'']);
            Some(after.len() - rest().len() + usize::from(opening))
        }
        _ => None,
    }
}
