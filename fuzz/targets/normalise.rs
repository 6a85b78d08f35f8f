#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| promptsieve_fuzz::normalise(&String::from_utf8_lossy(bytes)));
