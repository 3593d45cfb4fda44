//! The types that every other module shares. They are plain data, with no I/O.

mod answer;
mod calendar_order;
mod catalog;
mod clock;
mod event;
mod fact;
mod finding;
pub mod heading;
mod lock;
pub mod meaning;
mod origin;
mod outlook;
mod period;
pub mod profile;
mod question;
mod record;
mod scheduled_query;
pub mod sensitivity;
mod statement;
mod symbol;
mod table;
mod teaching;
mod two_way;
mod unit;
mod value;

pub use crate::dialect::Dialect;
pub use answer::{
    Action, Answer, AnswerKind, Approval, Asked, Change, Chart, ChartChoice, ColumnHint, DefinedMetric,
    Limited, Query, QueryResult, Status, Usage,
};
pub use catalog::{Catalog, ColumnDef, ForeignKey, Partitioning, RowSecurity, TableDef, has_word};
pub use clock::{Clock, seconds, start_of_day};
pub use event::{Event, Progress, SectionState, Step, StepTime, StepTimer};
pub use fact::{Fact, Facts};
pub use finding::{Basis, DataEnd, Finding, FindingKind, Severity};
pub use lock::locked;
pub use meaning::{ColumnRole, Derivation, Meaning, Sum};
pub use origin::{Capabilities, Identity, Origin};
pub use outlook::{BandPart, Cutoff, Outlook, Verdict};
pub use period::{DAY_SECONDS, Grain, Periods, read_time};
pub use question::{Ask, Asker, Details, Question, ResultRef, Standing, ThreadMessage, Upload};
pub use record::{Attempt, Decision, Form, Outcome, Record};
pub use scheduled_query::{Comparison, Repeat, ScheduledQuery, Subject, Threshold};
pub use statement::{Purpose, Statement};
pub use symbol::Symbol;
pub use table::{Column, ColumnType, Table, among, name_words, plural, singular};
pub use teaching::{Teaching, TeachingStage};
pub use two_way::TwoWay;
pub use unit::Unit;
pub use value::Value;
