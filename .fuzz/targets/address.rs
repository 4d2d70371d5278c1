#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| fencepost::effects::fuzz::address(text));
