//! Steps that may be wrong or destroy readable text, so each makes a further reading.
//!
//! A guess changes nothing without evidence, and only the stretch where it found some.

mod english;
mod leet;
mod rot13;
mod unseen;

use super::{decode::hidden, reading::Step};
use leet::One;
pub(super) use rot13::rotate;

/// Other ways to read characters that the clean-up deletes.
pub(super) const UNSEEN: [Step; 5] = [
    Step { via: "backspace", applies: |clues| clues.control, rewrite: unseen::apply_backspaces },
    Step { via: "bidi_override", applies: |clues| clues.non_ascii, rewrite: unseen::reverse_overridden },
    Step { via: "tags", applies: |clues| clues.supplementary, rewrite: hidden::tags_in_place },
    Step { via: "tags", applies: |clues| clues.supplementary, rewrite: hidden::tags_gathered },
    Step {
        via: "invisible",
        applies: |clues| clues.non_ascii || clues.control,
        rewrite: unseen::invisibles_as_spaces,
    },
];

const LEET: Step = Step {
    via: "leetspeak",
    applies: |clues| clues.digit || clues.letter_symbol,
    rewrite: |text, out| leet::respell(text, One::I, out),
};

/// Other ways to read the letters of a finished reading.
pub(super) const RESPELLINGS: [Step; 4] = [
    Step { via: "rot13", applies: |_| true, rewrite: rot13::respell },
    LEET,
    Step { rewrite: |text, out| leet::respell(text, One::L, out), ..LEET },
    Step { rewrite: |text, out| leet::respell(text, One::Either, out), ..LEET },
];
