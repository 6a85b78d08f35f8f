#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| promptsieve_fuzz::json_walk(bytes));
