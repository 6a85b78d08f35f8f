//! Runs the graph. The only file that imports ort.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::{Array2, ArrayView1, ArrayViewD, Axis, Ix2, Ix3, s};
use ort::environment::{Environment, EnvironmentBuilder};
use ort::logging::LogLevel;
use ort::session::{Session, SessionInputValue};
use ort::value::{Tensor, TensorElementType, TensorRef};

use super::model::{Graph, Pooling};
use crate::{Error, Result};

const EMBEDDING_OUTPUTS: [&str; 3] = ["sentence_embedding", "last_hidden_state", "token_embeddings"];
const HEAD_OUTPUT: &str = "attack_logits";
const TABLE_INPUT: &str = "token_table";

/// One row for each sequence.
pub(super) struct Encoded {
    /// Unit vectors.
    pub embeddings: Array2<f32>,
    /// A column for each hook, if the model has a head.
    pub logits: Option<Array2<f32>>,
}

/// Single-threaded sessions side by side, opened as they are needed.
pub(super) struct Sessions {
    environment: Environment,
    graph: Graph,
    pooling: Pooling,
    slots: Vec<Mutex<Option<Session>>>,
    turn: AtomicUsize,
}

impl Sessions {
    pub fn new(graph: Graph, pooling: Pooling, runtime: Option<&Path>, most: usize) -> Result<Self> {
        let slots = (0..most).map(|_| Mutex::new(None)).collect();
        let environment = environment(runtime)?;
        let sessions = Self { environment, graph, pooling, slots, turn: AtomicUsize::new(0) };
        *sessions.slot() = Some(sessions.open()?);
        Ok(sessions)
    }

    pub fn run(&self, sequences: &[Vec<u32>]) -> Result<Encoded> {
        let mut slot = self.slot();
        let session = match &mut *slot {
            Some(session) => session,
            empty => empty.insert(self.open()?),
        };
        let mut inputs = inputs(session, sequences)?;
        if let Graph::Embedded { token_table, .. } = self.graph {
            inputs.push((
                TABLE_INPUT.into(),
                TensorRef::from_array_view(token_table).map_err(unusable)?.into(),
            ));
        }
        let first_output = session.outputs().first().map(|output| output.name().to_owned());
        let outputs = session.run(inputs).map_err(unusable)?;
        let array = |name: &str| outputs.get(name).map(|value| value.try_extract_array::<f32>());
        let names = EMBEDDING_OUTPUTS.into_iter().chain(first_output.as_deref());
        let hidden = names.into_iter().find_map(array).ok_or_else(|| unusable("it has no output"))?;
        let embeddings = pool(hidden.map_err(unusable)?, sequences, self.pooling)?;
        let logits = array(HEAD_OUTPUT).transpose().map_err(unusable)?;
        let logits = logits.map(|logits| logits.to_owned().into_dimensionality()).transpose();
        Ok(Encoded { embeddings, logits: logits.map_err(unusable)? })
    }

    fn slot(&self) -> MutexGuard<'_, Option<Session>> {
        self.slots.iter().find_map(|slot| slot.try_lock().ok()).unwrap_or_else(|| {
            let turn = self.turn.fetch_add(1, Ordering::Relaxed) % self.slots.len();
            self.slots[turn].lock().unwrap_or_else(PoisonError::into_inner)
        })
    }

    fn open(&self) -> Result<Session> {
        let builder = Session::builder(&self.environment).map_err(unusable)?;
        let builder = builder.with_intra_threads(1).map_err(unusable)?;
        // A plan for each input shape would grow with every new length.
        let builder = builder.with_memory_pattern(false).map_err(unusable)?;
        let mut builder = builder.with_log_level(LogLevel::Fatal).map_err(unusable)?;
        match &self.graph {
            Graph::Embedded { layers, .. } => builder.commit_from_memory(layers),
            Graph::File(path) => builder.commit_from_file(path),
        }
        .map_err(unusable)
    }
}

fn unusable(why: impl std::fmt::Display) -> Error {
    Error::Model(format!("damaged, or no sentence-transformer ({why}); download or export it again"))
}

fn inputs(session: &Session, sequences: &[Vec<u32>]) -> Result<Vec<(String, SessionInputValue<'static>)>> {
    let shape = (sequences.len(), sequences.iter().map(Vec::len).max().unwrap_or(0));
    let input = |name: &str, element: Option<TensorElementType>| {
        let cell: fn(&[u32], usize) -> i64 = match name {
            "input_ids" => |ids, at| ids.get(at).map_or(0, |id| i64::from(*id)),
            "attention_mask" => |ids, at| i64::from(at < ids.len()),
            "token_type_ids" => |_, _| 0,
            "position_ids" => |_, at| at as i64,
            _ => return Err(unusable(format!("it takes the unknown input {name:?}"))),
        };
        let values = Array2::from_shape_fn(shape, |(row, at)| cell(&sequences[row], at));
        let value = match element {
            Some(TensorElementType::Int32) => Tensor::from_array(values.mapv(|v| v as i32)).map(Into::into),
            _ => Tensor::from_array(values).map(Into::into),
        };
        Ok((name.to_owned(), value.map_err(unusable)?))
    };
    let of_text = session.inputs().iter().filter(|one| one.name() != TABLE_INPUT);
    of_text.map(|one| input(one.name(), one.dtype().tensor_type())).collect()
}

/// Pools over the real tokens alone, unless the graph has pooled, and scales to unit length.
fn pool(hidden: ArrayViewD<'_, f32>, sequences: &[Vec<u32>], pooling: Pooling) -> Result<Array2<f32>> {
    let longest = sequences.iter().map(Vec::len).max().unwrap_or(0);
    let mut pooled = match *hidden.shape() {
        [rows, _] if rows == sequences.len() => {
            hidden.into_dimensionality::<Ix2>().map_err(unusable)?.to_owned()
        }
        [rows, length, width] if (rows, length) == (sequences.len(), longest) => {
            let hidden = hidden.into_dimensionality::<Ix3>().map_err(unusable)?;
            let mut pooled = Array2::zeros((rows, width));
            for (row, ids) in sequences.iter().enumerate() {
                let tokens = hidden.slice(s![row, ..ids.len(), ..]);
                let max = |column: ArrayView1<'_, f32>| column.fold(f32::MIN, |a, b| a.max(*b));
                pooled.row_mut(row).assign(&match pooling {
                    Pooling::Mean => tokens.sum_axis(Axis(0)),
                    Pooling::First => tokens.row(0).to_owned(),
                    Pooling::Last => tokens.row(ids.len() - 1).to_owned(),
                    Pooling::Max => tokens.map_axis(Axis(0), max),
                });
            }
            pooled
        }
        ref shape => return Err(unusable(format!("its output has the shape {shape:?}"))),
    };
    if pooled.ncols() < 16 {
        return Err(unusable(format!("it gives {} numbers for a text", pooled.ncols())));
    }
    for mut row in pooled.rows_mut() {
        let norm = row.dot(&row).sqrt();
        if !norm.is_normal() {
            return Err(unusable("its output is zero or not a number"));
        }
        row /= norm;
    }
    Ok(pooled)
}

/// ONNX Runtime allows one environment in a process, so the first library to load serves all scanners.
fn environment(runtime: Option<&Path>) -> Result<Environment> {
    static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);
    let mut shared = ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(environment) = &*shared {
        return Ok(environment.clone());
    }
    if std::env::var_os("ORT_DISABLE_TELEMETRY").is_none() {
        // SAFETY: this races only with C code that reads the environment at this moment. It happens
        // once, and runtimes from 1.29 on have no other way to keep their telemetry off the network.
        unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    }
    let built = load(runtime)?.with_name("promptsieve").with_telemetry(false).build();
    let environment = built.map_err(|error| Error::Runtime(error.to_string()))?;
    environment.set_log_level(LogLevel::Fatal);
    Ok(shared.insert(environment).clone())
}

#[cfg(feature = "load-dynamic")]
fn load(runtime: Option<&Path>) -> Result<EnvironmentBuilder> {
    let path = runtime.map_or_else(crate::setup::find_runtime, |path| Ok(path.into()))?;
    ort::init_from(path).map_err(|error| {
        let advice = "correct ORT_DYLIB_PATH, or unset it and run `promptsieve setup`";
        Error::Runtime(format!("{error}; {advice}"))
    })
}

#[cfg(not(feature = "load-dynamic"))]
fn load(_: Option<&Path>) -> Result<EnvironmentBuilder> {
    Ok(ort::init())
}
