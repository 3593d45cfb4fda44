//! What the checks say about a query that ran.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::locale::{Language, in_english};

/// What one check found. Severity and basis are private, so that a suspicion cannot be marked wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredFinding")]
pub struct Finding {
    pub kind: FindingKind,
    severity: Severity,
    basis: Basis,
    /// One plain sentence, for an asker who cannot read SQL.
    pub message: String,
    /// The model is given this: the evidence in terms of the SQL, and a way to mend it.
    pub remedy: String,
    #[serde(skip)]
    pub data_end: Option<DataEnd>,
    /// The message as the model is told it, if the asker reads another language.
    #[serde(skip)]
    english: Option<String>,
}

/// Where a table's rows end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataEnd {
    pub last: NaiveDate,
    /// Whether nearly every day until then has rows, so that a day with none is out of the ordinary.
    pub was_daily: bool,
}

#[derive(Deserialize)]
struct StoredFinding {
    kind: FindingKind,
    severity: Severity,
    basis: Option<Basis>,
    message: String,
    remedy: String,
}

impl From<StoredFinding> for Finding {
    fn from(StoredFinding { kind, severity, basis, message, remedy }: StoredFinding) -> Self {
        // Release 0.1.0 stored no basis. A wrong finding stays wrong, to agree with its stored headline.
        let implied = if severity == Severity::Wrong { Basis::Proved } else { Basis::Suspected };
        Self::new(kind, severity, basis.unwrap_or(implied), message, remedy)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    FanOut,
    UnknownValue,
    DirtyData,
    WrongJoin,
    NullLogic,
    IntegerDivision,
    DateBound,
    OuterJoin,
    Grouping,
    Ranking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The figure stands, and the asker should know something about it.
    Qualifies,
    /// The figure is wrong.
    Wrong,
}

/// What a finding rests on. Only what is proved or confirmed can make a figure wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// It is true whatever the data means.
    Proved,
    /// A person has stated it in the corpus.
    Confirmed,
    /// It was read from names or distributions.
    Suspected,
}

impl Finding {
    /// A suspicion only qualifies a figure, whatever `severity` is asked for.
    pub fn new(
        kind: FindingKind,
        severity: Severity,
        basis: Basis,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let severity = if basis == Basis::Suspected { Severity::Qualifies } else { severity };
        Self {
            kind,
            severity,
            basis,
            message: message.into(),
            remedy: remedy.into(),
            data_end: None,
            english: None,
        }
    }

    /// Has `write` word the message, for the asker and for the model.
    pub fn worded(self, write: impl Fn() -> String) -> Self {
        let english = (!Language::current().is_english()).then(|| in_english(&write));
        Self { message: write(), english, ..self }
    }

    pub fn in_english(&self) -> &str {
        self.english.as_ref().unwrap_or(&self.message)
    }

    pub fn severity(&self) -> Severity {
        self.severity
    }

    pub fn basis(&self) -> Basis {
        self.basis
    }

    pub fn is_wrong(&self) -> bool {
        self.severity == Severity::Wrong
    }

    pub fn is_suspected(&self) -> bool {
        self.basis == Basis::Suspected
    }

    /// Lets the figure stand, with the finding as a caveat.
    pub fn demote(&mut self) {
        self.severity = Severity::Qualifies;
    }

    /// Drops every suspicion after the first, across all the `lists` of one answer.
    pub fn keep_one_suspicion<'a>(lists: impl IntoIterator<Item = &'a mut Vec<Self>>) {
        let mut has_one = false;
        for list in lists {
            list.retain(|finding| !finding.is_suspected() || !std::mem::replace(&mut has_one, true));
        }
    }
}
