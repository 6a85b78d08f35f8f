//! HTML character references.

use htmlize::{ENTITIES, ENTITY_MAX_LENGTH};

use crate::text::edits::Rewriter;

pub fn unescape(text: &str, out: &mut Rewriter<'_>) {
    for (start, _) in text.match_indices('&') {
        // Careless templates escape an ampersand many times over, which is no evasion.
        let body = text[start + 1..].trim_start_matches("amp;");
        let body_start = text.len() - body.len();
        if let Some((c, length)) = numeric(body) {
            out.replace_with_char(start..body_start + length, c);
        } else if let Some((expansion, length)) = named(body) {
            out.replace(start..body_start + length, expansion);
        } else {
            out.replace(start..body_start, "&");
        }
    }
}

/// Browsers accept a number without its semicolon.
fn numeric(body: &str) -> Option<(char, usize)> {
    let number = body.strip_prefix('#')?;
    let (radix, number) = number.strip_prefix(['x', 'X']).map_or((10, number), |hex| (16, hex));
    let (digits, rest) = number.split_at(number.find(|c: char| !c.is_digit(radix)).unwrap_or(number.len()));
    let c = char::from_u32(u32::from_str_radix(digits, radix).ok()?)?;
    Some((c, body.len() - rest.strip_prefix(';').unwrap_or(rest).len()))
}

/// A name needs its semicolon, or "?a=1&copy=2" would lose a word.
fn named(body: &str) -> Option<(&'static str, usize)> {
    let length = body.bytes().take(ENTITY_MAX_LENGTH).take_while(u8::is_ascii_alphanumeric).count() + 1;
    let name = body.as_bytes().get(..length).filter(|name| name.ends_with(b";"))?;
    let expansion = ENTITIES.get(&[b"&", name].concat()[..])?;
    Some((str::from_utf8(expansion).ok()?, length))
}
