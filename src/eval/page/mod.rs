//! The HTML report: one file that loads nothing, and shows corpus text only as text.

use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Evaluation, Output};
use crate::Result;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(include_str!("charts.js"), include_str!("page.js"));
const GENERATOR: &str = r#"<meta name="generator" content="promptsieve eval">"#;

impl Evaluation {
    /// The report as one self-contained page. It holds an excerpt of every row.
    pub fn to_html(&self) -> String {
        let data = json!({
            "overall": self.overall,
            "groups": {"set": self.sets, "hook": self.hooks, "category": self.categories, "language": self.languages},
            "unscanned": self.errors.len(),
            "cutoffs": self.thresholds.hooks,
            "rows": self.outcomes,
        });
        // A browser hashes the script with its line ends as LF, however it was checked out.
        let script = SCRIPT.replace('\r', "");
        // The data goes in last, so that no row is taken for a placeholder, and with no "<" to end its element.
        TEMPLATE
            .replace("{{generator}}", GENERATOR)
            .replace("{{style}}", STYLE)
            .replace("{{hash}}", &data_encoding::BASE64.encode(&Sha256::digest(&script)))
            .replace("{{script}}", &script)
            .replace("{{data}}", &data.to_string().replace('<', "\\u003c"))
    }

    /// Writes [`Self::to_html`]. See [`Output::Page`].
    pub fn save_html(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::Page.write(path.as_ref(), &self.to_html())
    }
}

pub(super) fn is_report(text: &str) -> bool {
    text.lines().any(|line| line == GENERATOR)
}
