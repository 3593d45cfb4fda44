//! The checks, one file to a kind of finding, and which of them each part of a query gets.

mod fan_out;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::case::{Case, Stop};
use super::wording::among;
use crate::domain::{Finding, FindingKind, Severity};

type Verdict = Result<Finding, Stop>;

fn wrong(kind: FindingKind, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
    Finding { kind, severity: Severity::Wrong, message: message.into(), remedy: remedy.into() }
}

fn qualifies(kind: FindingKind, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
    Finding { severity: Severity::Qualifies, ..wrong(kind, message, remedy) }
}

/// What a kind of check looks for, to finish "There was no time to check for …".
pub fn subject(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::FanOut => "rows counted twice",
        FindingKind::UnknownValue => "misspelt values",
        FindingKind::DirtyData => "flaws in the data",
        FindingKind::WrongJoin => "mismatched tables",
        FindingKind::NullLogic => "rows lost to missing values",
        FindingKind::IntegerDivision => "lost fractions",
        FindingKind::DateBound => "days left out",
        FindingKind::OuterJoin => "unmatched rows",
        FindingKind::Grouping => "merged groups",
        FindingKind::Ranking => "ties and sorting",
    }
}

pub fn all<'a>(case: &'a Case<'a>) -> Vec<(FindingKind, BoxFuture<'a, Verdict>)> {
    let mut checks = Vec::new();
    for expr in case.exprs() {
        if let Some(call) =
            case.call(expr).filter(|call| call.aggregate && among("sum total avg count", &call.name))
        {
            if !call.distinct {
                checks.push((FindingKind::FanOut, fan_out::repeated(case, expr, call).boxed()));
                checks.push((FindingKind::FanOut, fan_out::counted_references(case, expr, call).boxed()));
            } else if call.name != "count" {
                checks.push((FindingKind::FanOut, fan_out::distinct_amounts(case, expr, call).boxed()));
            }
        }
    }
    checks
}
