//! Everyday words that a schema may have in place of those in a question.

use crate::knowledge::text::{among, singular, words};

const GROUPS: &[&str] = &[
    "customer client buyer shopper purchaser",
    "employee staff worker personnel",
    "supplier vendor",
    "store shop outlet",
    "company firm business",
    "product item goods merchandise",
    "purchase bought buy order",
    "sale sold sell revenue",
    "invoice bill",
    "payment paid pay",
    "price cost expensive cheap cheaper cheapest",
    "salary wage earn earnings income",
    "shipment delivery shipped delivered",
    "stock inventory",
    "refund return",
    "country nation nationality",
    "city town",
    "region area district province",
    "location place located",
    "population people inhabitant resident",
    "language speak spoken speaker",
    "person people individual",
    "gender sex male female men women",
    "age old older oldest young younger youngest",
    "birth born",
    "weight weigh heavy heavier heaviest light lighter lightest",
    "height tall taller tallest",
    "duration length longest shortest",
    "speed fast faster fastest slow slower slowest",
    "rating score stars",
    "review feedback comment",
    "category type kind",
    "maker manufacturer producer",
    "car vehicle automobile",
    "aircraft plane airplane",
    "ship vessel boat",
    "film movie",
    "song track",
    "author writer written wrote",
    "teacher instructor professor lecturer teach taught",
    "student pupil",
    "course class",
    "doctor physician clinician",
    "medication medicine drug",
    "animal pet dog cat",
    "match game",
    "winner won win",
    "loser lost lose",
    "visitor guest",
    "booking reservation",
    "phone telephone mobile",
];

/// The groups to which the words of `text` belong.
pub fn of(text: &str) -> impl Iterator<Item = &'static str> {
    let forms: Vec<String> = words(text).into_iter().flat_map(|word| [singular(&word), word]).collect();
    GROUPS.iter().copied().filter(move |group| forms.iter().any(|word| among(group, word)))
}
