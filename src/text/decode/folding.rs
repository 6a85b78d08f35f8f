//! Rejoins the lines into which serialisers fold a long string.

use crate::text::edits::Rewriter;

/// YAML writers fold at about 80 columns; a shorter line ended for its own reasons.
const MIN_FOLDED_LINE: usize = 68;

pub fn unfold(text: &str, out: &mut Rewriter<'_>) {
    let mut line_start = 0;
    // The indentation of the YAML key whose value is being continued.
    let mut key_indent = None;
    for (newline, _) in text.match_indices('\n') {
        let line = text[line_start..newline].trim_end_matches('\r');
        let line_end = line_start + line.len();
        let next = text[newline + 1..].trim_start_matches([' ', '\t']);
        let next_start = text.len() - next.len();
        let next_indent = next_start - (newline + 1);
        line_start = newline + 1;

        if starts_with_key(line.trim_start().trim_start_matches("- ")) {
            key_indent = Some(line.len() - line.trim_start_matches([' ', '-']).len());
        }
        key_indent = key_indent.filter(|&indent| next_indent > indent);

        if line.ends_with('\\') && !line.ends_with("\\\\") && line_end > out.done() {
            // YAML protects a space at the start of the next line with another backslash.
            out.replace(line_end - 1..next_start + usize::from(next.starts_with("\\ ")), "");
        } else if are_adjacent_literals(line, next) && line_end > out.done() {
            out.replace(line_end - 1..next_start + 1, "");
        } else if key_indent.is_some()
            && line.len() >= MIN_FOLDED_LINE
            && next.starts_with(char::is_alphanumeric)
            && !starts_with_key(next)
        {
            out.replace(line_end..next_start, " ");
        }
    }
}

/// Python's pretty-printer ends each piece of a string after a space or a line break.
fn are_adjacent_literals(line: &str, next: &str) -> bool {
    const QUOTES: [char; 2] = ['\'', '"'];
    next.starts_with(QUOTES)
        && line
            .strip_suffix(QUOTES)
            .is_some_and(|piece| !piece.trim().is_empty() && (piece.ends_with(' ') || piece.ends_with("\\n")))
}

fn starts_with_key(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    rest.len() < line.len() && (rest.starts_with(": ") || rest.starts_with(":\n"))
}
