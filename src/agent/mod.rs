//! Works out the answer to one question.

mod actions;
mod asker;
mod attached;
mod call;
mod comment;
mod conversation;
mod export;
pub mod gate;
mod help;
mod investigation;
mod outlook;
mod plan_cache;
mod planner;
mod present;
mod prompt;
mod remarks;
mod report;
mod rules;
mod sentences;
mod settled;
mod streaming;
mod teaching;
pub mod template;
mod turn;

pub use actions::{Plan, QueryPlan};
pub use asker::KnownAsker;
pub use call::Meter;
pub use comment::PendingComment;
pub use conversation::Conversation;
pub use plan_cache::PlanCache;
pub use prompt::plan_request_for;
pub use turn::{Agent, Archive, Draft, Turn};
