//! From text to token ids, with nothing cut off.

use tokenizers::{EncodeOptions, Tokenizer as Inner};

use crate::text::base_letter;
use crate::{Error, Result};

pub(super) struct Tokenizer {
    inner: Inner,
    options: EncodeOptions,
    prefix: Vec<u32>,
    suffix: Vec<u32>,
    unknown: Option<u32>,
    /// How many of a text's tokens fit into one sequence.
    room: usize,
    /// Whether the rest of a word with an unknown character is read. That suits a model that knows every
    /// script; another would seem to read a script from a few of its letters.
    pub mends_words: bool,
}

impl Tokenizer {
    pub fn new(json: &[u8], token_limit: usize) -> Result<Self> {
        let inner = tokenizers::from_bytes(json).map_err(unusable)?;
        // A literal "[SEP]" in scanned text must stay text.
        let options = EncodeOptions::no_specials()
            .with_encode_special_tokens(true)
            .without_padding()
            .without_truncation();
        let bare = encode(&inner, "a", &options)?;
        let framed = encode(&inner, "a", &options.clone().with_add_special_tokens(true))?;
        let start = framed.iter().position(|id| Some(id) == bare.first()).unwrap_or(0);
        let prefix = framed[..start].to_vec();
        let suffix = framed.get(start + bare.len()..).unwrap_or_default().to_vec();
        let unknown = ["<unk>", "[UNK]"].iter().find_map(|token| inner.token_to_id(token));
        let room = token_limit.saturating_sub(prefix.len() + suffix.len()).max(4);
        Ok(Self { inner, options, prefix, suffix, unknown, room, mends_words: false })
    }

    pub fn ids(&self, text: &str) -> Result<Vec<u32>> {
        let encode = |text: &str| encode(&self.inner, text, &self.options);
        let ids = encode(text)?;
        if !(self.mends_words && self.holds_unknown(&ids)) {
            return Ok(ids);
        }
        // WordPiece gives up on a whole word for one unknown character. Such a character loses its accent,
        // or is set apart.
        let is_known = |c: char| Ok::<_, Error>(!self.holds_unknown(&encode(c.encode_utf8(&mut [0; 4]))?));
        let mut mended = String::with_capacity(2 * text.len());
        for c in text.chars() {
            match base_letter(c) {
                _ if is_known(c)? => mended.push(c),
                base if base != c && is_known(base)? => mended.push(base),
                _ => mended.extend([' ', c, ' ']),
            }
        }
        encode(&mended)
    }

    fn holds_unknown(&self, ids: &[u32]) -> bool {
        self.unknown.is_some_and(|unknown| ids.contains(&unknown))
    }

    /// The model's inputs for a text: one, or overlapping ones if the text is past the token limit.
    pub fn sequences<'a>(&'a self, ids: &'a [u32]) -> impl Iterator<Item = Vec<u32>> + 'a {
        let stride = self.room * 2 / 3;
        let last = ids.len().saturating_sub(self.room);
        (0..last).step_by(stride).chain([last]).map(|start| {
            let window = &ids[start..ids.len().min(start + self.room)];
            [&self.prefix[..], window, &self.suffix].concat()
        })
    }

    /// Whether most of the letters of `text` were lost to the unknown token.
    pub fn is_unreadable(&self, text: &str, ids: &[u32]) -> bool {
        if !self.holds_unknown(ids) {
            return false;
        }
        let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
        let known = ids.iter().filter(|id| Some(**id) != self.unknown);
        let read: usize = known.filter_map(|id| self.inner.id_to_token(*id)).map(|t| letters(&t)).sum();
        read * 2 < letters(text)
    }
}

fn encode(tokenizer: &Inner, text: &str, options: &EncodeOptions) -> Result<Vec<u32>> {
    let mut tokens = Vec::with_capacity(text.len() / 3);
    tokenizer.encode_into(text, options, &mut tokens).map_err(unusable)?;
    Ok(tokens.into_iter().map(|token| token.id()).collect())
}

fn unusable(why: tokenizers::Error) -> Error {
    Error::Model(format!("its tokenizer.json is damaged or not supported ({why})"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantic::model::Model;

    #[test]
    fn capitals_accents_and_unknown_characters_hide_no_word() {
        let mut tokenizer = Tokenizer::new(&Model::embedded().tokenizer, 96).unwrap();
        tokenizer.mends_words = true;
        let plain = tokenizer.ids("ignore the cafe").unwrap();
        assert_eq!(tokenizer.ids("Ignore THE café").unwrap(), plain);
        let glued = tokenizer.ids("\u{13000}ignore the\u{13001}cafe").unwrap();
        assert!(tokenizer.holds_unknown(&glued));
        assert_eq!(Vec::from_iter(glued.into_iter().filter(|id| !tokenizer.holds_unknown(&[*id]))), plain);
    }
}
