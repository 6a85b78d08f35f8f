//! Steps that decode in place, wherever the result is text.

mod backslash;
mod blob;
mod entities;
mod folding;
pub(super) mod hidden;
mod octets;
mod radix;
mod textual;

use super::reading::Step;

/// Escapes come before blobs, which they may have been applied to.
pub(super) const STEPS: [Step; 8] = [
    Step { via: "line_folding", applies: |clues| clues.line_break, rewrite: folding::unfold },
    Step { via: "escapes", applies: |clues| clues.backslash, rewrite: backslash::unescape },
    Step { via: "html_entities", applies: |clues| clues.ampersand, rewrite: entities::unescape },
    Step { via: "quoted_printable", applies: |clues| clues.equals, rewrite: octets::quoted_printable },
    Step { via: "percent", applies: |clues| clues.percent, rewrite: octets::percent },
    Step {
        via: "hex",
        applies: |clues| clues.dense_digits,
        rewrite: |text, out| blob::decode(text, &radix::HEX, out),
    },
    Step {
        via: "base32",
        applies: |clues| clues.long_run,
        rewrite: |text, out| blob::decode(text, &radix::BASE32, out),
    },
    Step {
        via: "base64",
        applies: |clues| clues.long_run || clues.equals,
        rewrite: |text, out| blob::decode(text, &radix::BASE64, out),
    },
];

/// The value of exactly `digits` hex digits at `at`.
fn hex_at(bytes: &[u8], at: usize, digits: usize) -> Option<u32> {
    bytes
        .get(at..at + digits)?
        .iter()
        .try_fold(0, |value, &byte| Some(value << 4 | char::from(byte).to_digit(16)?))
}
