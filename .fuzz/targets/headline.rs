#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| tally_fuzz::headline(input));
