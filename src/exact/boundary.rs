//! Where words begin and end.

use crate::text::{is_mark, is_written_without_spaces};

fn neighbours(text: &str, at: usize) -> Option<(char, char)> {
    text[..at].chars().next_back().zip(text[at..].chars().next())
}

/// Whether `at` lies outside any word. Without spaces to go by, any letter may start one.
pub fn is_word_edge(text: &str, at: usize) -> bool {
    let joins = |c: char| (c.is_alphanumeric() || c == '_' || is_mark(c)) && !is_written_without_spaces(c);
    neighbours(text, at).is_none_or(|(before, after)| !(joins(before) && joins(after)))
}

/// Like [`is_word_edge`], but also between the parts of snake_case and camelCase names.
pub fn is_part_edge(text: &str, at: usize) -> bool {
    is_word_edge(text, at)
        || neighbours(text, at).is_some_and(|(before, after)| {
            before == '_' || after == '_' || (before.is_lowercase() && after.is_uppercase())
        })
}
