//! Seeded text for the benchmarks.

use fastrand::Rng;
use promptsieve::PatternSet;

/// At most `bytes` of harmless sentences. Hardly any two are alike, so none is skipped as a duplicate.
pub fn prose(bytes: usize) -> String {
    let examples = PatternSet::built_in().benign;
    let is_plain = |text: &&str| text.chars().all(|c| c.is_ascii_alphabetic() || " ,.".contains(c));
    let sentences: Vec<_> = examples.iter().map(|example| &*example.text).filter(is_plain).collect();
    let sentences: Vec<_> = sentences.into_iter().filter(|text| text.starts_with("The ")).collect();
    let mut random = Rng::with_seed(1);
    fill(bytes, || {
        let [first, second] =
            [(); 2].map(|()| sentences[random.usize(..sentences.len())].trim_end_matches('.'));
        format!("{first} in {}, and t{}. ", random.u32(1500..2000), &second[1..])
    })
}

/// As many pieces as fit into `bytes`.
pub fn fill(bytes: usize, mut piece: impl FnMut() -> String) -> String {
    let mut text = String::with_capacity(bytes);
    loop {
        let next = piece();
        if text.len() + next.len() > bytes {
            return text;
        }
        text.push_str(&next);
    }
}
