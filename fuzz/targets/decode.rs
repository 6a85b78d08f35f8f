#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((encodings, rest)) = bytes.split_first_chunk() {
        let text = String::from_utf8_lossy(rest);
        let (inside, outside) = text.split_once('|').unwrap_or(("", &text));
        promptsieve_fuzz::decode(*encodings, inside, outside);
    }
});
