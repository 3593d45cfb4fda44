//! Who asks what, what fails and what it costs, worked out from the audit log. No I/O.

mod counts;
mod masking;
mod period;
mod report;
mod topics;

pub use counts::{Counter, Counts, Entry, Group, MAX_LISTED};
pub use masking::Figures;
pub use period::{Period, Wanted};
pub use report::{
    Day, Item, Kind, Latency, Outcomes, Person, Queue, Report, Settlement, Tokens, Topic, Waiting,
};
pub use topics::{Unanswered, topics};
