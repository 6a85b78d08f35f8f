//! Deletes what draws nothing.

use crate::text::{
    edits::Rewriter,
    unicode::{beyond_ascii, is_control, is_format, is_invisible, runs},
};

pub fn delete_format(text: &str, out: &mut Rewriter<'_>) {
    delete_beyond_ascii(text, is_format, out);
}

pub fn delete_invisibles(text: &str, out: &mut Rewriter<'_>) {
    delete_beyond_ascii(text, is_invisible, out);
}

fn delete_beyond_ascii(text: &str, test: fn(char) -> bool, out: &mut Rewriter<'_>) {
    for (offset, part) in beyond_ascii(text) {
        runs(part, test).for_each(|run| out.replace(offset + run.start..offset + run.end, ""));
    }
}

pub fn delete_controls(text: &str, out: &mut Rewriter<'_>) {
    runs(text, is_control).for_each(|run| out.replace(run, ""));
}

/// Deletes colour and cursor codes. Titles and links stay, since they can hold a sentence.
pub fn delete_ansi_codes(text: &str, out: &mut Rewriter<'_>) {
    for (start, introducer) in text.match_indices("\x1b[") {
        let rest = &text.as_bytes()[start + introducer.len()..];
        let parameters =
            rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';' | b':' | b'?')).count();
        // Any other letter is more likely the first of a word.
        let commands: &[u8] = if parameters == 0 { b"mKJH" } else { b"mKJHABCDGhl" };
        if rest.get(parameters).is_some_and(|last| commands.contains(last)) {
            out.replace(start..start + introducer.len() + parameters + 1, "");
        }
    }
}
