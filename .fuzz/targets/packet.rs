#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(fencepost::boundary::parse(text)));
