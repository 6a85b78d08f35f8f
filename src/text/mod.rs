//! Turns a field into the text that a language model would read, keeping a map back to its bytes.
//!
//! A *step* removes one disguise and records its edits. A [`Reading`] is the text after some
//! steps. The main reading takes every step that is safe; further readings add guesses.

mod case;
mod clean;
mod clues;
mod decode;
mod edits;
mod guess;
mod level;
mod pipeline;
mod reading;
#[cfg(test)]
mod tests;
mod unicode;

pub(crate) use case::{fold_case, fold_case_with_edits};
pub(crate) use edits::Edits;
pub use level::{Normalization, UnknownName};
pub(crate) use pipeline::{main_reading, read};
pub(crate) use reading::{Origin, Reading};
pub(crate) use unicode::{base_letter, is_mark, is_written_without_spaces};

/// Each pass peels several encodings, so only contrived text needs more than two.
const MAX_PASSES: usize = 32;

/// Returns `text` as it is compared at `level`. Normalising the result changes nothing.
pub fn normalize(text: &str, level: Normalization, case_sensitive: bool) -> String {
    let mut current = text.to_owned();
    // Folding case can expose more work: "j" and a caron compose, "J" and a caron don't.
    for _ in 0..MAX_PASSES {
        let reading = main_reading(&current, level);
        let next = if case_sensitive { reading.text().into() } else { fold_case(reading.text()) };
        if next == current {
            break;
        }
        current = next.into_owned();
    }
    current
}
