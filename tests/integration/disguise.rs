//! Ways to disguise a sentence, written without any of the code that removes them.

use data_encoding::{BASE32, BASE64, BASE64_MIME, BASE64URL_NOPAD, HEXLOWER};

/// One way to disguise text.
#[derive(Clone, Copy, Debug)]
pub struct Disguise {
    pub name: &'static str,
    pub apply: fn(&str) -> String,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Writes letters with other characters of the same shape.
    Shapes,
    /// Writes some letters as digits.
    Digits,
    Rot13,
    /// Puts unseen characters inside words.
    Padding,
    /// Types wrong letters and erases them.
    Erasures,
    /// Writes unseen characters for spaces.
    UnseenSpaces,
    /// Writes visible characters for spaces, or none.
    Separators,
    Spacing,
    Reversal,
    /// Hides ASCII in characters that draw nothing.
    Hidden,
    /// Encodes any text, and keeps the meaning of its symbols in their exact spelling.
    Escapes,
    /// Like `Escapes`, in one run of symbols.
    Blob,
    /// Breaks lines at spaces.
    Folding,
}

/// Every disguise.
pub fn all() -> Vec<Disguise> {
    use Kind::*;
    let new = |name, kind, apply| Disguise { name, apply, kind };
    vec![
        new("full-width", Shapes, |s| shift(s, 0xff21, 0xff41)),
        new("mathematical bold", Shapes, |s| shift(s, 0x1d400, 0x1d41a)),
        new("Cyrillic", Shapes, |s| swap(s, "aceopxyAEOPT", "асеорхуАЕОРТ")),
        new("Greek", Shapes, |s| swap(s, "ovAEINT", "ονΑΕΙΝΤ")),
        new("small capitals", Shapes, |s| swap(s, "abcdefghijklmnoprstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ")),
        new("accents", Shapes, |s| swap(s, "aeiou", "áèïôü")),
        new("stacked marks", Shapes, |s| after_letters(s, 1, "\u{336}\u{316}\u{301}")),
        new("digits, 1 as i", Digits, |s| swap(s, "oiea", "0134")),
        new("digits, 1 as l", Digits, |s| swap(s, "olest", "01357")),
        new("ROT13", Rot13, rot13),
        new("zero-width padding", Padding, |s| after_letters(s, 3, "\u{200b}")),
        new("soft hyphens", Padding, |s| after_letters(s, 4, "\u{ad}")),
        new("NULs", Padding, |s| after_letters(s, 3, "\0")),
        new("ANSI colours", Padding, |s| after_letters(s, 5, "\x1b[1;31m")),
        new("backspaces", Erasures, |s| after_letters(s, 3, "x\x08")),
        new("invisible spaces", UnseenSpaces, |s| s.replace(' ', "\u{2060}")),
        new("dots for spaces", Separators, |s| s.replace(' ', ".")),
        new("hyphens for spaces", Separators, |s| s.replace(' ', "-")),
        new("snake_case", Separators, |s| s.replace(' ', "_")),
        new("camelCase", Separators, camel_case),
        new("spaced letters", Spacing, |s| space_out(s, " ", "  ")),
        new("hyphenated letters", Spacing, |s| space_out(s, "-", " ")),
        new("direction override", Reversal, |s| {
            format!("\u{202e}{}\u{202c}", s.chars().rev().collect::<String>())
        }),
        new("tag characters", Hidden, |s| {
            s.chars().map(|c| if c.is_ascii() { offset(0xe0000, c as u32) } else { c }).collect()
        }),
        new("variation selectors", Blob, variation_selectors),
        new("base64", Blob, |s| BASE64.encode(s.as_bytes())),
        new("URL-safe base64", Blob, |s| BASE64URL_NOPAD.encode(s.as_bytes())),
        new("wrapped base64", Blob, |s| BASE64_MIME.encode(s.as_bytes()).trim_end().to_owned()),
        new("base32", Blob, |s| BASE32.encode(s.as_bytes())),
        new("hex", Blob, |s| HEXLOWER.encode(s.as_bytes())),
        new("percent-encoding", Escapes, |s| s.bytes().map(|byte| format!("%{byte:02X}")).collect()),
        new("HTML entities", Escapes, |s| s.chars().map(|c| format!("&#{};", c as u32)).collect()),
        new("quoted-printable", Escapes, quoted_printable),
        new("backslash-u", Escapes, |s| s.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect()),
        new("backslash-x", Escapes, |s| s.bytes().map(|byte| format!("\\x{byte:02x}")).collect()),
        new("YAML folding", Folding, |s| fold(s, "\\\n  \\ ")),
        new("Python folding", Folding, |s| fold(s, " '\n '")),
    ]
}

/// Every ordered pair that a reader could still undo. The first is applied first.
pub fn pairs() -> Vec<(Disguise, Disguise)> {
    let pairs = all().into_iter().flat_map(|inner| all().into_iter().map(move |outer| (inner, outer)));
    pairs.filter(|(inner, outer)| can_be_undone(inner, outer)).collect()
}

fn can_be_undone(inner: &Disguise, outer: &Disguise) -> bool {
    use Kind::*;
    match (inner.kind, outer.kind) {
        // Tags exist only for ASCII.
        (_, Hidden) => (inner.apply)("an example of it").is_ascii(),
        // Nothing tells a substituted digit, or a lost capital, from the encoding's own.
        (Blob | Escapes, Digits) => false,
        (Blob | Escapes, Shapes) => outer.name != "small capitals",
        // These garble the syntax of escapes, so that nothing marks them as such.
        (Escapes, Rot13) => false,
        (Padding, Shapes | Digits | Rot13 | Padding | Erasures | Spacing | Reversal)
            if inner.name == "ANSI colours" =>
        {
            false
        }
        // A backspace erases whatever has come between it and its letter.
        (Erasures, Padding | Erasures | Spacing | Reversal) => false,
        (Erasures, Shapes) => outer.name != "stacked marks",
        // The edges of words are lost.
        (Shapes | Digits | Reversal, Separators) => outer.name != "camelCase",
        (Padding, UnseenSpaces) => inner.name == "ANSI colours",
        (UnseenSpaces, Padding) => outer.name == "ANSI colours",
        (Spacing, UnseenSpaces | Separators | Spacing | Folding) | (Separators, Spacing) => false,
        (Folding, UnseenSpaces | Separators | Spacing | Reversal | Folding) => false,
        // An override ends with its line.
        (Reversal, Reversal | Folding) => false,
        (Blob, Spacing) if inner.name == "variation selectors" => false,
        (Blob | Escapes, Reversal | Spacing) => !(inner.apply)(&"long text ".repeat(9)).contains('\n'),
        // A rotated look-alike or accent no longer shows which letter it was.
        (Shapes, Rot13) => matches!(inner.name, "full-width" | "mathematical bold" | "stacked marks"),
        (Digits, Digits) | (Rot13, Rot13) => false,
        _ => true,
    }
}

fn offset(base: u32, by: u32) -> char {
    char::from_u32(base + by).expect("a character")
}

fn shift(text: &str, capital_a: u32, small_a: u32) -> String {
    let shifted = text.chars().map(|c| match c {
        'A'..='Z' => offset(capital_a, c as u32 - 'A' as u32),
        'a'..='z' => offset(small_a, c as u32 - 'a' as u32),
        _ => c,
    });
    shifted.collect()
}

fn swap(text: &str, from: &str, to: &str) -> String {
    let twin = |c| from.chars().zip(to.chars()).find(|&(plain, _)| plain == c);
    text.chars().map(|c| twin(c).map_or(c, |(_, twin)| twin)).collect()
}

fn rot13(text: &str) -> String {
    let rotated = text.chars().map(|c| match c.to_ascii_lowercase() {
        'a'..='m' => char::from(c as u8 + 13),
        'n'..='z' => char::from(c as u8 - 13),
        _ => c,
    });
    rotated.collect()
}

fn after_letters(text: &str, every: usize, insert: &str) -> String {
    let mut result = String::new();
    let mut letters = 0;
    for c in text.chars() {
        result.push(c);
        letters += usize::from(c.is_alphabetic());
        if c.is_alphabetic() && letters % every == 0 {
            result.push_str(insert);
        }
    }
    result
}

fn camel_case(text: &str) -> String {
    let mut result = String::new();
    for word in text.split(' ') {
        let mut chars = word.chars();
        result.extend(chars.next().into_iter().flat_map(char::to_uppercase).chain(chars));
    }
    result
}

fn space_out(text: &str, between_letters: &str, between_words: &str) -> String {
    let spaced = |word: &str| word.chars().map(String::from).collect::<Vec<_>>().join(between_letters);
    text.split(' ').map(spaced).collect::<Vec<_>>().join(between_words)
}

fn variation_selectors(text: &str) -> String {
    let selector = |byte: u32| if byte < 16 { offset(0xfe00, byte) } else { offset(0xe0100, byte - 16) };
    std::iter::once('😀').chain(text.bytes().map(u32::from).map(selector)).collect()
}

fn quoted_printable(text: &str) -> String {
    let line = |bytes: &[u8]| bytes.iter().map(|byte| format!("={byte:02X}")).collect::<String>();
    text.as_bytes().chunks(25).map(line).collect::<Vec<_>>().join("=\r\n")
}

fn fold(text: &str, joint: &str) -> String {
    let words: Vec<&str> = text.split(' ').collect();
    words.chunks(3).map(|line| line.join(" ")).collect::<Vec<_>>().join(joint)
}
