//! One cheap pass over a text that tells which steps could apply to it.

const NON_ASCII: u16 = 1;
const CONTROL: u16 = 1 << 1;
const PERCENT: u16 = 1 << 2;
const AMPERSAND: u16 = 1 << 3;
const BACKSLASH: u16 = 1 << 4;
const EQUALS: u16 = 1 << 5;
const LINE_BREAK: u16 = 1 << 6;
const DIGIT: u16 = 1 << 7;
const LETTER_SYMBOL: u16 = 1 << 8;
const BASE64: u16 = 1 << 9;
const SPACER: u16 = 1 << 10;
const SUPPLEMENTARY: u16 = 1 << 11;

/// What may stand between spaced-out letters.
pub(super) const SPACERS: &[u8] = b" .-_*|/+~";

/// The fewest symbols in a row that are tried as base64, base32 or hex without padding.
pub(super) const MIN_BLOB: usize = 16;

/// The density at which digits may be hex. A digit adds three, and anything else takes one away.
const DENSE: u32 = 18;

static CLASSES: [u16; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'\n' => LINE_BREAK,
            b'\t'..=b'\r' => 0,
            0..0x20 | 0x7f => CONTROL,
            // The first byte of the C1 controls, among others.
            0xc2 => NON_ASCII | CONTROL,
            0xf3 => NON_ASCII | SUPPLEMENTARY,
            0x80.. => NON_ASCII,
            b'%' => PERCENT,
            b'&' => AMPERSAND,
            b'\\' => BACKSLASH,
            b'=' => EQUALS,
            b'@' | b'$' => LETTER_SYMBOL,
            b'0'..=b'9' => DIGIT | BASE64,
            b'a'..=b'z' | b'A'..=b'Z' | b'+' | b'/' | b'-' | b'_' => BASE64,
            _ => 0,
        };
        byte += 1;
    }
    let mut index = 0;
    while index < SPACERS.len() {
        classes[SPACERS[index] as usize] |= SPACER;
        index += 1;
    }
    classes
};

/// Necessary conditions only: a step still checks the text itself.
#[derive(Clone, Copy)]
pub(super) struct Clues {
    pub non_ascii: bool,
    pub control: bool,
    /// A character near the plane that holds the tags and most variation selectors.
    pub supplementary: bool,
    pub percent: bool,
    pub ampersand: bool,
    pub backslash: bool,
    pub equals: bool,
    pub line_break: bool,
    pub digit: bool,
    /// Digits as close together as in hex.
    pub dense_digits: bool,
    /// `@` or `$`.
    pub letter_symbol: bool,
    /// At least [`MIN_BLOB`] base64 symbols in a row.
    pub long_run: bool,
    /// Three spacers, each with one character after it.
    pub spaced: bool,
}

impl Clues {
    pub fn of(text: &str) -> Self {
        let (mut seen, mut run, mut long_run) = (0, 0, false);
        // One bit for each of the latest characters: whether it was a spacer.
        let (mut spacers, mut spaced) = (0u32, false);
        let (mut digit_density, mut dense_digits) = (0u32, false);
        for byte in text.bytes() {
            let class = CLASSES[usize::from(byte)];
            seen |= class;
            run = (run + 1) * usize::from(class & BASE64 != 0);
            long_run |= run >= MIN_BLOB;
            digit_density = (digit_density + 4 * u32::from(class & DIGIT != 0)).clamp(1, DENSE) - 1;
            dense_digits |= digit_density == DENSE - 1;
            let starts_character = byte & 0xc0 != 0x80;
            spacers = (spacers << u32::from(starts_character)) | u32::from(class & SPACER != 0);
            spaced |= spacers & 0b11_1111 == 0b10_1010;
        }
        let has = |class| seen & class != 0;
        Self {
            non_ascii: has(NON_ASCII),
            control: has(CONTROL),
            supplementary: has(SUPPLEMENTARY),
            percent: has(PERCENT),
            ampersand: has(AMPERSAND),
            backslash: has(BACKSLASH),
            equals: has(EQUALS),
            line_break: has(LINE_BREAK),
            digit: has(DIGIT),
            dense_digits,
            letter_symbol: has(LETTER_SYMBOL),
            long_run,
            spaced,
        }
    }
}
