//! Which columns hold secrets or personal contact details.

mod formats;
mod names;
mod values;

use serde::{Deserialize, Serialize};

pub use names::is_address_of_premises;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    #[default]
    Ordinary,
    /// E-mail addresses, phone numbers and street addresses.
    Contact,
    /// Passwords, hashes, tokens, keys, and card, account and national id numbers.
    Secret,
}

impl Sensitivity {
    pub fn is_ordinary(self) -> bool {
        self == Self::Ordinary
    }
}
