#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fencepost::fuzz_payload(bytes));
