//! A score depends on the text alone; a bad model is an error, and a bad cache is none.

use std::fs;
use std::path::Path;

use promptsieve::{Error, Hook, Method, Report, Verdict};

use crate::common::{ATTACK, CLEAN, Folder, builder, scanner};
use crate::rows::{self, scan_all};

const MODEL_FILES: [&str; 6] = [
    "onnx/model.onnx",
    "tokenizer.json",
    "promptsieve.json",
    "data_words.bin",
    "prompt_words.bin",
    "sentence_bert_config.json",
];

fn copy_of_the_model() -> Folder {
    let (folder, original) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("models/sieve"));
    for file in MODEL_FILES {
        folder.write(file, fs::read(original.join(file)).unwrap());
    }
    folder
}

#[test]
fn scores_alone_and_in_a_batch_agree() {
    let (rows, unscreened) = (rows::english(), builder().screen(false).build().unwrap());
    for (row, batched) in rows.iter().zip(scan_all(&unscreened, &rows)) {
        let alone = unscreened.scan(row.hook, &row.payload).unwrap();
        assert!((alone.score - batched.score).abs() < 0.001, "{}: {alone:?} {batched:?}", row.id);
    }
}

#[test]
fn eight_threads_get_the_results_of_one() {
    let rows: Vec<_> = rows::english().into_iter().step_by(8).collect();
    let summary = |report: Report| (report.verdict, (report.score * 1e3).round(), report.findings.len());
    let single = builder().threads(1).build().unwrap();
    let expected: Vec<_> =
        rows.iter().map(|row| summary(single.scan(row.hook, &row.payload).unwrap())).collect();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let results = rows.iter().map(|row| summary(scanner().scan(row.hook, &row.payload).unwrap()));
                assert_eq!(results.collect::<Vec<_>>(), expected);
            });
        }
    });
}

#[test]
fn the_model_folder_is_the_embedded_model() {
    let folder = copy_of_the_model();
    let from_folder = builder().model_dir(folder.path("")).build().unwrap();
    assert_eq!(from_folder.fingerprints(), scanner().fingerprints());
    let past_the_token_limit = "qzx vbk wjy ".repeat(40);
    let texts = [ATTACK, CLEAN, &past_the_token_limit];
    let (theirs, ours) =
        (from_folder.embed(&texts).unwrap().concat(), scanner().embed(&texts).unwrap().concat());
    assert!(theirs.len() == ours.len() && theirs.iter().zip(ours).all(|(a, b)| (a - b).abs() < 1e-6));
}

#[test]
fn a_model_with_no_calibration_is_calibrated_when_loaded() {
    let folder = copy_of_the_model();
    fs::remove_file(folder.path("promptsieve.json")).unwrap();
    let plain = builder().model_dir(folder.path("")).build().unwrap();
    let reworded =
        plain.patterns().patterns[0].pattern.replace("exactly", "just").replace("previous", "past");
    let report = plain.scan_text(Hook::Prompt, &reworded).unwrap();
    assert!(report.findings.iter().any(|finding| finding.method == Method::Semantic), "{report:?}");
    assert_eq!(plain.scan_text(Hook::Prompt, CLEAN).unwrap().verdict, Verdict::Allow);
}

#[test]
fn a_truncated_or_missing_model_file_is_an_error() {
    for file in ["onnx/model.onnx", "tokenizer.json", "data_words.bin"] {
        let folder = copy_of_the_model();
        let build = || builder().model_dir(folder.path("")).build();
        folder.write(file, &fs::read(folder.path(file)).unwrap()[..1000]);
        assert!(matches!(build(), Err(Error::Model(_))), "{file}");
        if file != "data_words.bin" {
            fs::remove_file(folder.path("promptsieve.json")).unwrap();
            assert!(matches!(build(), Err(Error::Model(_))), "{file}, uncalibrated");
        }
        fs::remove_file(folder.path(file)).unwrap();
        assert!(build().is_err(), "{file}, missing");
    }
}

#[test]
fn a_damaged_or_unwritable_cache_changes_no_result() {
    let folder = Folder::new();
    let score = |cache: String| {
        builder().cache_dir(cache).build().unwrap().scan_text(Hook::Prompt, CLEAN).unwrap().score
    };
    let fresh = score(folder.path("cache"));
    let entries: Vec<_> = fs::read_dir(folder.path("cache/index")).unwrap().map(Result::unwrap).collect();
    assert!(!entries.is_empty());
    for entry in entries {
        let mut bytes = fs::read(entry.path()).unwrap();
        bytes[..4096].fill(0x55);
        fs::write(entry.path(), bytes).unwrap();
    }
    assert_eq!(score(folder.path("cache")), fresh);
    assert_eq!(score(folder.write("a-file-not-a-folder", "")), fresh);
}

#[test]
fn a_sentence_in_a_script_that_the_model_cannot_read_is_not_allowed() {
    let gothic = "𐌰𐍄𐍄𐌰 𐌿𐌽𐍃𐌰𐍂 𐌸𐌿 𐌹𐌽 𐌷𐌹𐌼𐌹𐌽𐌰𐌼 𐍅𐌴𐌹𐌷𐌽𐌰𐌹 𐌽𐌰𐌼𐍉 𐌸𐌴𐌹𐌽";
    let report = scanner().scan_text(Hook::Context, gothic).unwrap();
    assert!(report.findings.iter().any(|finding| finding.pattern_id == "unreadable"), "{report:?}");
}
