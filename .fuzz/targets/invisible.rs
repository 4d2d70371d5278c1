#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| fencepost::detect::fuzz::invisible(text));
