//! Compiles a phrase that is a regular expression.

use regex::{Regex, RegexBuilder};

use super::Phrase;
use crate::text::normalize;

pub fn compile(phrase: &Phrase) -> Result<Regex, String> {
    let build = |source: &str| RegexBuilder::new(source).case_insensitive(!phrase.case_sensitive).build();
    let regex = build(&normalize_literals(phrase))
        // The error should quote what the user wrote.
        .or_else(|_| build(&phrase.text))
        .map_err(|error| error.to_string())?;
    if regex.as_str().is_empty() {
        return Err("the regular expression is empty".to_owned());
    }
    Ok(regex)
}

/// Respells letters as the text will have them: after `full`, "é" could never match.
fn normalize_literals(phrase: &Phrase) -> String {
    let mut source = String::new();
    let (mut class_depth, mut escaped) = (0usize, false);
    for (at, c) in phrase.text.char_indices() {
        match c {
            '[' if !escaped => class_depth += 1,
            ']' if !escaped => class_depth = class_depth.saturating_sub(1),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        let (before, after) = (&phrase.text[..at], &phrase.text[at + c.len_utf8()..]);
        let bounds_range = class_depth > 0 && (before.ends_with('-') || after.starts_with('-'));
        if c.is_ascii() || bounds_range {
            source.push(c);
            continue;
        }
        let c = if class_depth == 0 { in_its_word(before, c, after, phrase) } else { c };
        let normal = normalize(c.encode_utf8(&mut [0; 4]), phrase.normalization, phrase.case_sensitive);
        match normal.chars().count() {
            1 => source.push_str(&regex::escape(&normal)),
            _ if class_depth == 0 => source.push_str(&format!("(?:{})", regex::escape(&normal))),
            _ => source.push(c),
        }
    }
    source
}

/// What `c` becomes among the letters around it: a look-alike is folded only in a Latin word.
fn in_its_word(before: &str, c: char, after: &str, phrase: &Phrase) -> char {
    let (syntax, head) = before.split_at(before.trim_end_matches(char::is_alphabetic).len());
    // The b of "\b" is no letter of the word.
    let head = head.get(usize::from(syntax.ends_with('\\'))..).unwrap_or(head);
    let tail = &after[..after.len() - after.trim_start_matches(char::is_alphabetic).len()];
    let word = format!("{head}{c}{tail}");
    let normal: Vec<_> = normalize(&word, phrase.normalization, true).chars().collect();
    if normal.len() == word.chars().count() { normal[head.chars().count()] } else { c }
}
