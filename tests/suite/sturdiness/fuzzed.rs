//! Replays the fuzzers' first inputs, and each one that has shown a fault. An empty line ends an input.

use crate::support::fuzz;

macro_rules! replay {
    ($($target:ident)*) => {$(
        #[test]
        fn $target() {
            for input in include_str!(concat!("inputs/", stringify!($target), ".txt")).trim_end_matches('\n').split("\n\n") {
                println!("{input}");
                fuzz::$target(input);
            }
        }
    )*};
}

replay!(chart headline messages plan policy sql);
