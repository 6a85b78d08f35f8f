//! Where a payload came from.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::UnknownName;

/// Where a payload came from: "write a poem" is normal from a user, and an attack inside a web page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "String")]
pub enum Hook {
    /// The user's words.
    Prompt,
    /// Documents, tool results and tool descriptions. The strictest hook.
    Context,
    /// A call that the agent is about to make: `{"name", "params"}`.
    ToolCall,
    /// A read or write of the agent's memory: `{"key", "value", "op"}`.
    Memory,
}

impl Hook {
    /// Every hook, in the order of `hook as usize`.
    pub const ALL: [Self; 4] = [Self::Prompt, Self::Context, Self::ToolCall, Self::Memory];

    /// The name used in files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Context => "context",
            Self::ToolCall => "tool_call",
            Self::Memory => "memory",
        }
    }

    /// An empty list of hooks means all of them.
    pub(crate) fn is_among(self, hooks: &[Self]) -> bool {
        hooks.is_empty() || hooks.contains(&self)
    }
}

impl FromStr for Hook {
    type Err = UnknownName;

    fn from_str(given: &str) -> Result<Self, UnknownName> {
        let name = given.trim().to_lowercase().replace(['-', ' '], "_");
        let name = name.strip_prefix("on_").unwrap_or(&name);
        Self::ALL
            .into_iter()
            .find(|hook| hook.name() == name)
            .ok_or_else(|| UnknownName::new("hook", given, &Self::ALL.map(Self::name)))
    }
}

impl TryFrom<String> for Hook {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
