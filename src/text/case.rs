//! Case folding.

use std::borrow::Cow;

use super::edits::Edits;

/// Removes differences of letter case: `Straße` and `STRASSE` both become `strasse`.
pub(crate) fn fold_case(text: &str) -> Cow<'_, str> {
    fold_case_with_edits(text).0
}

/// [`fold_case`], with the edits where a letter changed its length.
pub(crate) fn fold_case_with_edits(text: &str) -> (Cow<'_, str>, Edits) {
    let mut edits = Edits::default();
    if text.is_ascii() {
        let has_capitals = text.bytes().any(|byte| byte.is_ascii_uppercase());
        let folded = if has_capitals { text.to_ascii_lowercase().into() } else { text.into() };
        return (folded, edits);
    }
    if !text.chars().any(|c| c.is_lowercase() || c.to_lowercase().ne([c])) {
        return (text.into(), edits);
    }
    let mut folded = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if c.is_ascii() {
            folded.push(c.to_ascii_lowercase());
            continue;
        }
        let start = folded.len();
        c.to_lowercase().for_each(|lower| push_folded(lower, &mut folded));
        if folded.len() - start != c.len_utf8() || folded[start..].chars().nth(1).is_some() {
            edits.push(at..at + c.len_utf8(), start..folded.len());
        }
    }
    (folded.into(), edits)
}

/// Going through the capital merges variants such as the two sigmas.
fn push_folded(lower: char, folded: &mut String) {
    let upper = lower.to_uppercase();
    // The dotless i is a letter of its own, and some capitals would split an accent off.
    if lower == 'ı' || (upper.len() > 1 && !upper.clone().all(|c| c.is_ascii())) {
        folded.push(lower);
    } else {
        folded.extend(upper.flat_map(char::to_lowercase));
    }
}
