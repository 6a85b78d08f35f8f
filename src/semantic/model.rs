//! The files of a sentence-transformer: the embedded default, or a folder as the hub lays it out.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ndarray::ArrayView2;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::calibration::Levels;
use super::words::WordTable;
use crate::setup::hex;
use crate::{Error, Hook, Result};

const DEFAULT_TOKEN_LIMIT: usize = 128;
const EMBEDDED_TOKEN_LIMIT: usize = 96;
static EMBEDDED_FILE: &[u8] = include_bytes!("../../models/sieve/onnx/model.onnx");

pub(super) enum Graph {
    /// The token vectors are most of the model. Given as an input, they are never copied.
    Embedded {
        layers: &'static [u8],
        token_table: ArrayView2<'static, i8>,
    },
    File(PathBuf),
}

/// Where the embedded file's graph ends, and the shape of the table that ends the file.
#[derive(Deserialize)]
struct Layout {
    graph_bytes: usize,
    shape: [usize; 2],
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Pooling {
    Mean,
    First,
    Last,
    Max,
}

/// What the recipe writes beside a model with a trained head.
pub(super) struct Trained {
    pub settings: Settings,
    pub data_words: WordTable,
    pub prompt_words: WordTable,
}

/// `promptsieve.json`.
#[derive(Deserialize)]
pub(super) struct Settings {
    /// Of the model that this was measured on.
    pub fingerprint: String,
    /// How much the cosines count beside the head's logit.
    pub cosine_weight: f32,
    pub levels: BTreeMap<Hook, Levels>,
    /// A segment with a lower screen value is not embedded. Hooks that are left out have no screen.
    pub screen: BTreeMap<Hook, f32>,
}

pub(super) struct Model {
    pub graph: Graph,
    pub tokenizer: Cow<'static, [u8]>,
    pub pooling: Pooling,
    pub token_limit: usize,
    pub fingerprint: String,
    pub trained: Option<Trained>,
}

impl Model {
    pub fn embedded() -> Self {
        let settings = include_bytes!("../../models/sieve/promptsieve.json");
        let settings: Settings = serde_json::from_slice(settings).expect("the default model is tested");
        let words = |table: &'static [u8]| WordTable::new(table.into()).expect("is tested");
        let layout = include_bytes!("../../models/sieve/onnx/token_table.json");
        let Layout { graph_bytes, shape } = serde_json::from_slice(layout).expect("is tested");
        let table = bytemuck::cast_slice(&EMBEDDED_FILE[EMBEDDED_FILE.len() - shape[0] * shape[1]..]);
        let token_table = ArrayView2::from_shape(shape, table).expect("has that length");
        Self {
            graph: Graph::Embedded { layers: &EMBEDDED_FILE[..graph_bytes], token_table },
            tokenizer: include_bytes!("../../models/sieve/tokenizer.json").into(),
            pooling: Pooling::Mean,
            token_limit: EMBEDDED_TOKEN_LIMIT,
            fingerprint: settings.fingerprint.clone(),
            trained: Some(Trained {
                settings,
                data_words: words(include_bytes!("../../models/sieve/data_words.bin")),
                prompt_words: words(include_bytes!("../../models/sieve/prompt_words.bin")),
            }),
        }
    }

    pub fn from_dir(dir: &Path) -> Result<Self> {
        let missing = |what: &str| {
            Error::Model(format!(
                "{} has no {what}; give a sentence-transformer folder with tokenizer.json and \
                 onnx/model.onnx, or leave the model out to use the built-in one",
                dir.display()
            ))
        };
        let read = |path: &Path| std::fs::read(path).map_err(Error::io(path));
        let names = ["onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx"];
        let graph = names.iter().map(|name| dir.join(name)).find(|path| path.is_file());
        let graph = graph.ok_or_else(|| missing("ONNX file"))?;
        let tokenizer = read(&dir.join("tokenizer.json")).map_err(|_| missing("tokenizer.json"))?;
        let digest = Sha256::new().chain_update(read(&graph)?).chain_update(&tokenizer).finalize();
        let fingerprint = hex(&digest[..8]);

        let damaged = || {
            Error::Model(format!(
                "the model in {} is damaged, or not the one that its promptsieve.json describes; \
                 copy the folder again",
                dir.display()
            ))
        };
        let words = |name: &str| WordTable::new(read(&dir.join(name))?.into()).ok_or_else(damaged);
        let trained = match read_json::<Settings>(dir, "promptsieve.json")? {
            None => None,
            Some(settings)
                if settings.fingerprint == fingerprint && settings.levels.len() == Hook::ALL.len() =>
            {
                Some(Trained {
                    settings,
                    data_words: words("data_words.bin")?,
                    prompt_words: words("prompt_words.bin")?,
                })
            }
            Some(_) => return Err(damaged()),
        };
        Ok(Self {
            graph: Graph::File(graph),
            tokenizer: tokenizer.into(),
            pooling: pooling(dir)?,
            token_limit: token_limit(dir)?,
            fingerprint,
            trained,
        })
    }
}

fn read_json<T: serde::de::DeserializeOwned>(dir: &Path, name: &str) -> Result<Option<T>> {
    let path = dir.join(name);
    if !path.exists() {
        return Ok(None);
    }
    serde_json::from_str(&crate::input::read_text_file(&path)?)
        .map_err(|error| Error::Model(format!("{}: {error}", path.display())))
}

fn pooling(dir: &Path) -> Result<Pooling> {
    let Some(config) = read_json::<BTreeMap<String, Value>>(dir, "1_Pooling/config.json")? else {
        return Ok(Pooling::Mean);
    };
    let chosen = config.iter().filter_map(|(key, value)| match key.strip_prefix("pooling_mode")? {
        "" => value.as_str(),
        mode => (*value == true).then(|| &mode[1..]),
    });
    match chosen.collect::<Vec<_>>()[..] {
        ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::First),
        ["lasttoken"] => Ok(Pooling::Last),
        ["max" | "max_tokens"] => Ok(Pooling::Max),
        ref other => Err(Error::Model(format!(
            "pooling {other:?} is not supported; use a model with mean, cls, max or last-token pooling"
        ))),
    }
}

fn token_limit(dir: &Path) -> Result<usize> {
    let mut limits = Vec::new();
    for (file, key) in [
        ("sentence_bert_config.json", "max_seq_length"),
        ("tokenizer_config.json", "model_max_length"),
        ("config.json", "max_position_embeddings"),
    ] {
        limits.extend(read_json::<Value>(dir, file)?.and_then(|config| config[key].as_u64()));
    }
    // No segment needs more, and attention's cost grows with the square.
    Ok(limits.into_iter().min().map_or(DEFAULT_TOKEN_LIMIT, |limit| limit.clamp(8, 256) as usize))
}
