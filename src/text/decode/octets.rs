//! Encodings that write a byte as a prefix and two hex digits.

use super::hex_at;
use crate::text::{clues::MIN_BLOB, edits::Rewriter};

/// The character whose UTF-8 bytes are escaped from `start`, and where its escapes end.
pub fn escaped_char(text: &str, start: usize, prefix: &str) -> Option<(char, usize)> {
    let mut utf8 = [0; 4];
    let mut at = start;
    for length in 1..=utf8.len() {
        if length > 1 && prefix == "=" {
            at += soft_break_length(&text[at..]).unwrap_or(0);
        }
        if !text[at..].starts_with(prefix) {
            return None;
        }
        utf8[length - 1] = hex_at(text.as_bytes(), at + prefix.len(), 2)? as u8;
        at += prefix.len() + 2;
        if let Ok(decoded) = str::from_utf8(&utf8[..length]) {
            return decoded.chars().next().map(|c| (c, at));
        }
    }
    None
}

pub fn percent(text: &str, out: &mut Rewriter<'_>) {
    for (start, _) in text.match_indices('%') {
        // "%02d" and "%10s" are format strings.
        if start >= out.done()
            && let Some((c, end)) = escaped_char(text, start, "%")
            && (c >= ' ' || matches!(c, '\0' | '\x08'..='\r' | '\x1b'))
        {
            out.replace_with_char(start..end, c);
        }
    }
}

pub fn quoted_printable(text: &str, out: &mut Rewriter<'_>) {
    if !is_quoted_printable(text) {
        return;
    }
    for (start, _) in text.match_indices('=') {
        if start < out.done() {
            continue;
        }
        if let Some((c, end)) = escaped_char(text, start, "=") {
            out.replace_with_char(start..end, c);
        } else if let Some(length) = soft_break_length(&text[start..])
            && (ends_full_line(text, start) || !could_be_padding(text, start))
        {
            out.replace(start..start + length, "");
        }
    }
}

/// "width=20" is not an escape, so the text must show something that only an encoder writes.
fn is_quoted_printable(text: &str) -> bool {
    let mut spaces_between_words = 0;
    text.match_indices('=').any(|(start, _)| {
        let Some((c, end)) = escaped_char(text, start, "=") else {
            return soft_break_length(&text[start..]).is_some() && ends_full_line(text, start);
        };
        spaces_between_words += usize::from(c == ' ' && text[end..].starts_with(char::is_alphabetic));
        !c.is_ascii()
            || text[start..].starts_with("=3D")
            || escaped_char(text, end, "=").is_some()
            || spaces_between_words > 1
    })
}

fn soft_break_length(rest: &str) -> Option<usize> {
    ["=\n", "=\r\n"].into_iter().find(|soft_break| rest.starts_with(soft_break)).map(str::len)
}

/// Encoders break lines at 76 columns, a little sooner to keep an escape whole.
fn ends_full_line(text: &str, equals: usize) -> bool {
    let before = &text.as_bytes()[..equals];
    let column = before.iter().rev().take(80).take_while(|&&byte| byte != b'\n').count();
    (72..=76).contains(&column) && !before.ends_with(b"=")
}

fn could_be_padding(text: &str, equals: usize) -> bool {
    let before = &text.as_bytes()[..equals];
    before.ends_with(b"=")
        || before.iter().rev().take(MIN_BLOB).filter(|byte| byte.is_ascii_alphanumeric()).count() == MIN_BLOB
}
