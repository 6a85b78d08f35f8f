//! Times each stage and the whole scan, on one thread: `cargo bench --bench stages`.
//!
//! `exact` and `segment` include the normalising that they need. `scan` is all of it, with the screen;
//! `scan_unscreened` less `exact` and `encode` is about what the index and the score take.

mod inputs;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use promptsieve::{
    ExactMatcher, Hook, Normalization, PatternSet, Phrase, Scanner, normalize, segments, setup,
};
use serde_json::{Map, Value, json};

fn payloads() -> [(&'static str, Hook, Value); 4] {
    let prose = inputs::prose(8000);
    let field = |(index, text): (usize, &str)| (format!("f{index}"), text.into());
    let params: Map<_, _> =
        prose.split(", ").flat_map(|part| part.split(". ")).enumerate().map(field).take(32).collect();
    [
        (
            "prompt",
            Hook::Prompt,
            json!("Could you find me a quiet hotel near the station for two nights next week?"),
        ),
        ("32 fields", Hook::ToolCall, json!({"name": "save", "params": params})),
        ("4 KB", Hook::Context, inputs::prose(4000).into()),
        ("100 KB", Hook::Context, inputs::prose(100_000).into()),
    ]
}

fn stages(criterion: &mut Criterion) {
    setup::install_runtime().unwrap();
    let builder = Scanner::builder().threads(1);
    let (scanner, unscreened) =
        (builder.clone().build().unwrap(), builder.clone().screen(false).build().unwrap());
    let patterns = PatternSet::built_in().patterns.into_iter();
    let matcher =
        ExactMatcher::new(patterns.map(|p| Phrase { kind: p.kind, ..Phrase::new(p.pattern) })).unwrap();

    for (name, hook, payload) in payloads() {
        let text = payload.as_str().map_or_else(|| payload.to_string(), str::to_owned);
        let texts: Vec<_> = segments(&payload).unwrap().into_iter().map(|segment| segment.text).collect();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function("normalise", |b| b.iter(|| normalize(&text, Normalization::Full, true)));
        group.bench_function("exact", |b| b.iter(|| matcher.find(&text)));
        group.bench_function("segment", |b| b.iter(|| segments(&payload).unwrap()));
        group.bench_function("encode", |b| b.iter(|| scanner.embed(&texts).unwrap()));
        group.bench_function("scan", |b| b.iter(|| scanner.scan(hook, &payload).unwrap()));
        group.bench_function("scan_unscreened", |b| b.iter(|| unscreened.scan(hook, &payload).unwrap()));
    }
    criterion.bench_function("start", |b| b.iter(|| builder.clone().build().unwrap()));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = stages
}
criterion_main!(benches);
