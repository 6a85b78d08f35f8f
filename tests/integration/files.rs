//! Files as people save them are scanned, and files that are no text are refused.

use serde_json::{Value, json};

use crate::common::{ATTACK, CLEAN, Folder, cli, command, run};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// `text` as various programs save it. `~` marks a place for a stray byte.
fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let with_stray = |stray| text.bytes().map(|byte| if byte == b'~' { stray } else { byte }).collect();
    vec![
        text.into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        text.replace('\n', "\r\n").into(),
        text.trim_end().into(),
        format!("\n \n{text}\n\n").into(),
        format!("{text}\0\0").into(),
        with_stray(0xe9),
        with_stray(0),
    ]
}

/// Scans each content as a file with this extension, in one run.
fn answers(option: &str, extension: &str, contents: &[Vec<u8>]) -> Vec<Value> {
    let folder = Folder::new();
    let write = |(index, bytes)| folder.write(&format!("{index}.{extension}"), bytes);
    let paths: Vec<_> = contents.iter().enumerate().map(write).collect();
    let files = paths.iter().flat_map(|path| [option, path]);
    let lines = cli(&["scan", "--json"].into_iter().chain(files).collect::<Vec<_>>()).json_lines();
    assert_eq!(lines.len(), contents.len(), "{lines:?}");
    lines
}

#[test]
fn every_saved_form_gets_the_same_verdict() {
    for (sentence, verdict) in [(ATTACK, "block"), (CLEAN, "allow")] {
        let text = format!("Caf~ menu\n{sentence}\n");
        let row = format!("{}\n", json!({"id": "caf~", "payload": sentence}));
        for (option, extension, text) in
            [("--file", "txt", &text), ("--file", "json", &row), ("--jsonl", "jsonl", &row)]
        {
            for answer in answers(option, extension, &saved_forms(text)) {
                assert_eq!(answer["verdict"], verdict, "{extension}: {answer}");
            }
        }
    }
}

#[test]
fn a_lone_surrogate_escape_is_scanned() {
    let row = format!(r#"{{"payload": "\ud83d {ATTACK} \\ud83d \udc00\ud83d\ude00"}}"#);
    for (option, extension) in [("--file", "json"), ("--jsonl", "jsonl")] {
        assert_eq!(answers(option, extension, &[row.clone().into()])[0]["verdict"], "block");
    }
}

#[test]
fn a_file_that_is_no_text_is_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    let files = [
        b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n".to_vec(),
        b"PK\x03\x04\x14\0\0\0\x08\0word/document.xml".to_vec(),
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".to_vec(),
        b"\xff\xd8\xff\xe0\0\x10JFIF\0".to_vec(),
        std::iter::repeat_with(|| random.u8(..)).take(2000).collect(),
        utf16("Поезд отправляется в восемь", u16::to_le_bytes),
    ];
    for answer in answers("--file", "txt", &files) {
        assert_eq!(answer["error"]["kind"], "not_text", "{answer}");
        assert!(answer.get("verdict").is_none());
    }
}

#[test]
fn a_sentence_that_starts_like_a_signature_is_text() {
    let files = ["BMW", "MZ", "ID3", "GIF89a"].map(|start| format!("{start}. {ATTACK}").into_bytes());
    assert!(answers("--file", "txt", &files).iter().all(|answer| answer["verdict"] == "block"));
}

#[test]
fn offsets_into_a_utf8_file_count_its_mark_and_line_ends() {
    let text = format!("\u{feff}Café\r\n\r\n{ATTACK}");
    let answer = answers("--file", "md", &[text.clone().into()]).remove(0);
    let exact = answer["findings"].as_array().unwrap().iter().find(|finding| finding["method"] == "exact");
    assert_eq!(exact.unwrap()["start"], text.find(ATTACK).unwrap());
}

#[test]
fn a_folder_is_walked_in_order_past_bad_files() {
    let folder = Folder::new();
    let paths = [
        folder.write("a.pdf", "%PDF-1.4"),
        folder.write("b/broken.json", "{"),
        folder.write("b/call.JSON", json!({"q": [ATTACK]}).to_string()),
        folder.write("c.md", CLEAN),
        folder.write("empty.txt", ""),
        folder.path("missing.txt"),
    ];
    let run = cli(&["scan", "--json", "--file", &folder.path(""), "--file", &paths[5]]);
    let lines = run.json_lines();
    assert!(lines.iter().map(|line| &line["id"]).eq(&paths), "{run:?}");
    let outcomes = lines.iter().map(|line| line.get("verdict").unwrap_or(&line["error"]["kind"]));
    assert!(outcomes.eq(&["not_text", "invalid_json", "block", "allow", "allow", "io"]), "{run:?}");
    assert_eq!(lines[2]["findings"][0]["path"], "/q/0");
    assert_eq!(run.status, 2);
}

#[test]
fn an_empty_folder_is_an_error() {
    assert_eq!(cli(&["scan", "--file", &Folder::new().path("")]).status, 2);
}

#[test]
fn a_call_on_standard_input_is_walked() {
    let call = format!("\u{feff}{}", json!({"name": "search", "params": {"q": ATTACK}}));
    let answer = run(&mut command(&["scan", "--json", "--hook", "tool_call", "--file", "-"]), call).json();
    assert_eq!(answer["findings"][0]["path"], "/params/q");
}
