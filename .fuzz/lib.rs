//! Lends the targets the checks that the tests keep, so that every test run compiles and replays them.

#[path = "../tests/support"]
mod support {
    pub mod fuzz;

    pub mod platforms {
        #[allow(dead_code, reason = "the platforms' fakes use the rest")]
        pub mod rules;
    }
}

pub use support::fuzz::*;
