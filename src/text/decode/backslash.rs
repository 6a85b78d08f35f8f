//! The backslash escapes of JSON, YAML, Python and JavaScript.

use super::{hex_at, octets::escaped_char};
use crate::text::edits::Rewriter;

/// With fewer, `\b` is more likely a word boundary or the start of a name.
const MIN_BACKSPACES: usize = 4;

pub fn unescape(text: &str, out: &mut Rewriter<'_>) {
    let backspaces = text.matches("\\b").count() >= MIN_BACKSPACES;
    let (mut at, mut path_end) = (0, 0);
    while let Some(offset) = text[at..].find('\\') {
        let start = at + offset;
        // Each layer of serialising doubles the backslashes, so a run counts as one.
        at = after_backslashes(text, start);
        // A path may hold "\tom", but a drive letter must not hide the numeric escapes after it.
        if let Some((c, end)) = escape(text, at, backspaces)
            .filter(|&(_, end)| start >= path_end || end > at + 1 && !text.as_bytes()[at].is_ascii_digit())
        {
            out.replace_with_char(start..end, c);
            at = end;
        } else if start >= path_end && follows_drive_letter(&text.as_bytes()[..start]) {
            path_end = at + text[at..].find([' ', '\n', '"', '\'']).unwrap_or(text.len() - at);
        }
    }
}

fn after_backslashes(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches('\\').len()
}

/// In `C:\Users\tom\notes` the backslashes are separators.
fn follows_drive_letter(before: &[u8]) -> bool {
    matches!(before, [b'A'..=b'Z', b':'] | [.., b' ' | b'"' | b'\'' | b'`' | b'\n', b'A'..=b'Z', b':'])
}

/// The character that the escape at `at`, just past its backslash, stands for, and its end.
fn escape(text: &str, at: usize, backspaces: bool) -> Option<(char, usize)> {
    let bytes = text.as_bytes();
    let code_point = |digits| Some((char::from_u32(hex_at(bytes, at + 1, digits)?)?, at + 1 + digits));
    let simple = match *bytes.get(at)? {
        b'n' => '\n',
        b't' => '\t',
        // A carriage return seldom comes before a word, and "\reveal" must keep its r.
        b'r' if !bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase) => '\r',
        b'b' if backspaces => '\x08',
        quoted @ (b'"' | b'\'' | b'/') => char::from(quoted),
        b'x' => return escaped_char(text, at - 1, "\\x").or_else(|| code_point(2)),
        b'u' => {
            return code_point(4).or_else(|| surrogate_pair(text, at)).or_else(|| braced(bytes, at));
        }
        b'U' => return code_point(8),
        b'0' | b'1' => return octal(text, at),
        _ => return None,
    };
    Some((simple, at + 1))
}

fn surrogate_pair(text: &str, at: usize) -> Option<(char, usize)> {
    let high = hex_at(text.as_bytes(), at + 1, 4)?;
    let second = after_backslashes(text, at + 5);
    let low = hex_at(text.as_bytes(), second + 1, 4).filter(|_| text[second..].starts_with('u'))?;
    let c = char::decode_utf16([high as u16, low as u16]).next()?.ok()?;
    Some((c, second + 5))
}

/// `\u{1f600}`.
fn braced(bytes: &[u8], at: usize) -> Option<(char, usize)> {
    let digits = bytes[at + 1..]
        .strip_prefix(b"{")?
        .iter()
        .take(7)
        .position(|&byte| byte == b'}')
        .filter(|&digits| digits > 0)?;
    Some((char::from_u32(hex_at(bytes, at + 2, digits)?)?, at + 3 + digits))
}

fn octal(text: &str, at: usize) -> Option<(char, usize)> {
    let byte = u8::from_str_radix(text.get(at..at + 3)?, 8).ok()?;
    Some((char::from(byte), at + 3))
}
