//! Which patterns apply to a field, going by its path.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use super::Pattern;
use crate::{Error, Result};

pub(super) fn glob(glob: &str) -> Result<Glob, String> {
    GlobBuilder::new(glob).case_insensitive(true).build().map_err(|error| error.to_string())
}

/// The distinct pairs of `paths` and `except_paths` in a set of patterns.
pub(crate) struct Scopes {
    scopes: Vec<Scope>,
    of_pattern: Vec<Option<usize>>,
}

struct Scope {
    globs: [Vec<Glob>; 2],
    /// Compiled on first use: most scans never need the built-in ones.
    compiled: std::sync::OnceLock<[Option<GlobSet>; 2]>,
    has_embedded_pattern: bool,
}

impl Scope {
    fn admits(&self, path: &str) -> bool {
        let [paths, except] = self.compiled.get_or_init(|| {
            self.globs.each_ref().map(|globs| {
                let mut set = GlobSetBuilder::new();
                globs.iter().for_each(|glob| _ = set.add(glob.clone()));
                set.build().ok().filter(|set| !set.is_empty())
            })
        });
        paths.as_ref().is_none_or(|paths| paths.is_match(path))
            && !except.as_ref().is_some_and(|except| except.is_match(path))
    }
}

impl Scopes {
    pub fn new(patterns: &[Pattern]) -> Result<Self> {
        let (mut scopes, mut of_pattern) = (Vec::<Scope>::new(), Vec::new());
        let mut seen = foldhash::HashMap::default();
        for pattern in patterns {
            if pattern.paths.is_empty() && pattern.except_paths.is_empty() {
                of_pattern.push(None);
                continue;
            }
            let index = *seen.entry((&pattern.paths, &pattern.except_paths)).or_insert(scopes.len());
            if index == scopes.len() {
                let parse = |globs: &[String]| {
                    let globs = globs.iter().map(|text| glob(text)).collect::<Result<_, _>>();
                    globs.map_err(|why| Error::Patterns(vec![pattern.fault(why)]))
                };
                scopes.push(Scope {
                    globs: [parse(&pattern.paths)?, parse(&pattern.except_paths)?],
                    compiled: Default::default(),
                    has_embedded_pattern: false,
                });
            }
            scopes[index].has_embedded_pattern |= pattern.is_embedded();
            of_pattern.push(Some(index));
        }
        Ok(Self { scopes, of_pattern })
    }

    pub fn admits(&self, pattern: usize, path: &str) -> bool {
        self.of_pattern[pattern].is_none_or(|scope| self.scopes[scope].admits(path))
    }

    /// The scopes of embedded patterns that leave `path` out. Fields that agree in this score alike.
    pub fn excluding(&self, path: &str) -> Vec<usize> {
        let excludes = |scope: &Scope| scope.has_embedded_pattern && !scope.admits(path);
        (0..self.scopes.len()).filter(|scope| excludes(&self.scopes[*scope])).collect()
    }

    pub fn is_excluded(&self, pattern: usize, excluding: &[usize]) -> bool {
        !excluding.is_empty() && self.of_pattern[pattern].is_some_and(|s| excluding.contains(&s))
    }
}
