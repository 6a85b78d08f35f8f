//! NFKC, applied in the smallest pieces that normalise independently so that spans stay tight.

use std::iter::once;

use unicode_normalization::{
    IsNormalized, UnicodeNormalization,
    char::{canonical_combining_class, decompose_compatible},
    is_nfkc_quick,
};

use crate::text::{edits::Rewriter, unicode::beyond_ascii};

/// In a longer text, a ligature of whole words (U+FDFA grows elevenfold) is left as it is.
const LONG_TEXT: usize = 1 << 20;
const MAX_GROWTH: usize = 3;

pub fn nfkc(text: &str, out: &mut Rewriter<'_>) {
    rewrite(text, usize::MAX, out);
}

pub fn nfkc_with_bounded_growth(text: &str, out: &mut Rewriter<'_>) {
    let max_growth = if text.len() > LONG_TEXT { MAX_GROWTH } else { usize::MAX };
    rewrite(text, max_growth, out);
}

fn rewrite(text: &str, max_growth: usize, out: &mut Rewriter<'_>) {
    if beyond_ascii(text).all(|(_, part)| is_nfkc_quick(part.chars()) == IsNormalized::Yes) {
        return;
    }
    let boundaries = text.char_indices().filter(|&(_, c)| starts_piece(c)).map(|(at, _)| at);
    let mut normal = String::new();
    let mut start = 0;
    for end in boundaries.chain(once(text.len())) {
        let piece = &text[start..end];
        if !piece.is_ascii() && is_nfkc_quick(piece.chars()) != IsNormalized::Yes {
            normal.clear();
            normal.extend(piece.nfkc());
            if normal.len() <= piece.len().saturating_mul(max_growth) {
                out.replace(start..end, &normal);
            }
        }
        start = end;
    }
}

/// Whether `c` can neither combine with nor move past what precedes it.
fn starts_piece(c: char) -> bool {
    if c.is_ascii() {
        return true;
    }
    let mut first = None;
    decompose_compatible(c, |part| first = first.or(Some(part)));
    let first = first.unwrap_or(c);
    canonical_combining_class(first) == 0 && is_nfkc_quick(once(first)) != IsNormalized::Maybe
}
