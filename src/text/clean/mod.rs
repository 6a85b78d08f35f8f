//! Steps that bring characters back to their plain form, and lose nothing readable.

mod compatibility;
mod latin;
mod spacing;
mod unseen;

use super::{decode, reading::Step};

pub(super) const NFKC: Step =
    Step { via: "nfkc", applies: |clues| clues.non_ascii, rewrite: compatibility::nfkc };

pub(super) const FORMAT: Step =
    Step { via: "invisible", applies: |clues| clues.non_ascii, rewrite: unseen::delete_format };

pub(super) const ANSI: Step =
    Step { via: "ansi", applies: |clues| clues.control, rewrite: unseen::delete_ansi_codes };

/// Puts unseen characters that were spaced out back where they stood, before any step reads them.
pub(super) const SPACED_UNSEEN: Step = Step {
    via: "spaced_letters",
    applies: |clues| clues.spaced && (clues.non_ascii || clues.control),
    rewrite: spacing::join_letters_and_unseen,
};

/// Steps that turn unseen characters into text, and so come before those are deleted.
pub(super) const REVEAL: [Step; 2] = [
    Step { via: "tags", applies: |clues| clues.supplementary, rewrite: decode::hidden::tags },
    Step {
        via: "variation_selectors",
        applies: |clues| clues.supplementary,
        rewrite: decode::hidden::variation_selectors,
    },
];

/// The rest of the clean-up at `full`.
pub(super) const STEPS: [Step; 6] = [
    Step { via: "control", applies: |clues| clues.control, rewrite: unseen::delete_controls },
    Step { rewrite: unseen::delete_invisibles, ..FORMAT },
    Step { rewrite: compatibility::nfkc_with_bounded_growth, ..NFKC },
    Step { via: "marks", applies: |clues| clues.non_ascii, rewrite: latin::strip_marks },
    Step { via: "spaced_letters", applies: |clues| clues.spaced, rewrite: spacing::join_letters },
    Step { via: "lookalikes", applies: |clues| clues.non_ascii, rewrite: latin::fold_lookalikes },
];
