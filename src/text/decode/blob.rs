//! Finds runs of base64, base32 or hex and replaces those that hold text.

use std::ops::Range;

use super::{radix::Radix, textual};
use crate::text::{clues::MIN_BLOB, edits::Rewriter, guess::rotate};

/// Padding is evidence of its own, so a padded run may be shorter.
const MIN_PADDED: usize = 7;

pub fn decode(text: &str, radix: &Radix, out: &mut Rewriter<'_>) {
    let bytes = text.as_bytes();
    let mut blob = Blob::default();
    let mut at = 0;
    while let Some(offset) = bytes[at..].iter().position(|&byte| radix.has(byte)) {
        at = blob.gather(bytes, at + offset, radix);
        let padding = if radix.is_hex() {
            0
        } else {
            bytes[at..].iter().take(radix.group - 2).take_while(|&&byte| byte == b'=').count()
        };
        let is_padded =
            padding > 0 && blob.length >= MIN_PADDED && (blob.length + padding).is_multiple_of(radix.group);
        if blob.length < MIN_BLOB && !is_padded {
            continue;
        }
        let mut found = texts(&blob.symbols(bytes), radix);
        if found.is_empty() && blob.pieces.len() > 1 {
            // What looked like the last line may be the first word of the text below.
            let (before_last, _) = blob.pieces[blob.pieces.len() - 1];
            found = texts(&blob.symbols(bytes)[..before_last as usize], radix);
        }
        for (symbols, decoded) in found {
            let start = blob.offset(symbols.start);
            let end =
                if symbols.end == blob.length { at + padding } else { blob.offset(symbols.end - 1) + 1 };
            if start >= out.done() {
                out.set_off(start..end, &decoded);
            }
        }
    }
}

/// A run of symbols, which may be wrapped over lines or, in hex, written in pairs.
#[derive(Default)]
struct Blob {
    /// For each unbroken piece, the number of symbols before it and its bytes in the text.
    pieces: Vec<(u32, Range<u32>)>,
    length: usize,
}

impl Blob {
    /// Becomes the blob at `start`, and returns its end.
    fn gather(&mut self, bytes: &[u8], mut start: usize, radix: &Radix) -> usize {
        self.pieces.clear();
        self.length = 0;
        let mut previous = 0;
        loop {
            let length = bytes[start..].iter().take_while(|&&byte| radix.has(byte)).count();
            let end = start + length;
            self.pieces.push((self.length as u32, start as u32..end as u32));
            self.length += length;
            let gap = if length >= MIN_BLOB.max(previous) {
                line_gap(&bytes[end..])
            } else if radix.is_hex() && length == 2 {
                pair_gap(&bytes[end..])
            } else {
                return end;
            };
            if !bytes.get(end + gap).is_some_and(|&byte| radix.has(byte)) {
                return end;
            }
            (start, previous) = (end + gap, length);
        }
    }

    fn symbols(&self, bytes: &[u8]) -> Vec<u8> {
        self.pieces
            .iter()
            .flat_map(|(_, span)| &bytes[span.start as usize..span.end as usize])
            .copied()
            .collect()
    }

    /// Where a symbol is in the text.
    fn offset(&self, symbol: usize) -> usize {
        let (before, span) =
            &self.pieces[self.pieces.partition_point(|(before, _)| *before as usize <= symbol) - 1];
        span.start as usize + (symbol - *before as usize)
    }
}

/// The length of a line break with the indentation or mail quoting after it.
fn line_gap(rest: &[u8]) -> usize {
    let line = rest.strip_prefix(b"\n").or_else(|| rest.strip_prefix(b"\r\n"));
    line.map_or(0, |line| {
        rest.len() - line.len() + line.iter().take_while(|byte| b" \t>".contains(byte)).count()
    })
}

/// The length of what separates two hex pairs, as in `49 67`, `49:67` or `0x49, 0x67`.
fn pair_gap(rest: &[u8]) -> usize {
    let separators = rest.iter().take(3).take_while(|byte| b" ,:-\r\n".contains(byte)).count();
    let gap = separators + if rest[separators..].starts_with(b"0x") { 2 } else { 0 };
    let next_length = rest[gap..].iter().take(3).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if next_length == 2 { gap } else { 0 }
}

/// The texts that `symbols` encode, in order, each with the symbols that it came from.
fn texts(symbols: &[u8], radix: &Radix) -> Vec<(Range<usize>, String)> {
    if !radix.could_have_written(symbols) {
        return Vec::new();
    }
    let whole = |text: String| vec![(0..symbols.len(), text)];
    let bytes = radix.decode(symbols.iter().copied());
    if let Some(text) = textual::as_text(&bytes) {
        return whole(text.to_owned());
    }
    if bytes.len() < textual::CONVINCING_BYTES {
        return Vec::new();
    }
    let parts = partial_texts(symbols, radix);
    if parts.iter().map(|(span, _)| span.len()).sum::<usize>() * 4 >= symbols.len() * 3 {
        return parts;
    }
    let under_rot13 = || {
        let rotated = symbols.iter().map(|&symbol| rotate(symbol)).take_while(|&symbol| radix.has(symbol));
        let rotated = radix.decode(rotated);
        textual::as_text(&rotated).filter(|text| text.len() == bytes.len()).map(str::to_owned)
    };
    textual::despite_stray_bytes(&bytes).or_else(under_rot13).map_or(parts, whole)
}

/// A word or a path glued to the front shifts the groups, so every alignment is tried.
fn partial_texts(symbols: &[u8], radix: &Radix) -> Vec<(Range<usize>, String)> {
    let group_bytes = radix.group * radix.bits / 8;
    let mut parts = Vec::new();
    for shift in 0..radix.group {
        let bytes = radix.decode(symbols[shift..].iter().copied());
        for stretch in textual::stretches(&bytes) {
            let start = stretch.start.next_multiple_of(group_bytes);
            let text = String::from_utf8_lossy(&bytes[start..stretch.end]);
            let span = shift + start * 8 / radix.bits..shift + (stretch.end * 8).div_ceil(radix.bits);
            parts.push((span, text.trim_start_matches(char::REPLACEMENT_CHARACTER).to_owned()));
        }
    }
    parts.sort_by_key(|(span, _)| span.start);
    // Two texts may share the symbols where they meet; neither is dropped for that.
    let mut end = 0;
    parts.retain_mut(|(span, _)| {
        span.start = span.start.max(end);
        end = end.max(span.end);
        span.start < span.end
    });
    parts
}
