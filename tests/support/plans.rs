//! Replies in the form that Tally asks a model for.

use serde_json::{Value, json};

fn plan(action: Value) -> String {
    json!({ "do": action }).to_string()
}

/// `chart` is `auto`, `none`, or a form such as `bar x=country y=revenue`.
pub fn query(sql: &str, title: &str, chart: &str, headline: &str) -> String {
    plan(json!({"sql": sql, "why": false, "title": title, "chart": chart, "say": headline, "note": ""}))
}

/// A query that a [`prose`] comment follows.
pub fn explained(sql: &str, title: &str, chart: &str, headline: &str) -> String {
    plan(json!({"sql": sql, "why": true, "title": title, "chart": chart, "say": headline, "note": ""}))
}

/// A single figure, with a note.
pub fn value(sql: &str, title: &str, note: &str) -> String {
    plan(json!({"value": sql, "title": title, "unit": "", "note": note}))
}

pub fn introduce(who: &str, zone: &str, question: &str) -> String {
    plan(json!({"me": who, "zone": zone, "question": question}))
}

pub fn metric(request: &str) -> String {
    plan(json!({ "metric": request }))
}

pub fn silent() -> String {
    plan(json!({"silent": true}))
}

/// Mends the SQL of a plan that failed.
pub fn fix(sql: &str) -> String {
    plan(json!({ "fix": sql }))
}

/// Stands by a query that a check objected to.
pub fn keep(reason: &str) -> String {
    plan(json!({ "keep": reason }))
}

pub fn schedule(when: &str, question: &str) -> String {
    plan(json!({"schedule": when, "question": question}))
}

pub fn alert(sql: &str, title: &str, threshold: &str, check: &str) -> String {
    plan(json!({"alert": sql, "title": title, "when": threshold, "check": check}))
}

pub fn rechart(chart: &str) -> String {
    plan(json!({"rechart": chart, "section": 1}))
}

/// Each section is then planned by a call of its own, and a [`prose`] summary follows.
pub fn report(title: &str, sections: &[&str]) -> String {
    plan(json!({"report": title, "sections": sections}))
}

/// Why `figure`, a metric or SQL that gives it by date, changed in `period`.
pub fn change(figure: &str, period: &str, title: &str) -> String {
    plan(json!({"change": figure, "in": period, "vs": "previous", "title": title, "note": ""}))
}

/// One round of an open question. Each query has its SQL, any period in which to explain it, and a title.
pub fn explore(queries: &[(&str, &str, &str)]) -> String {
    let queries =
        queries.iter().map(|(sql, period, title)| json!({"sql": sql, "in": period, "title": title}));
    plan(json!({"explore": queries.collect::<Vec<_>>()}))
}

pub fn look(probes: &[&str], tables: &[&str]) -> String {
    plan(json!({"look": probes, "tables": tables}))
}

/// A single figure whose note cites the rule with this tag.
pub fn citing(sql: &str, title: &str, tag: &str) -> String {
    plan(json!({"value": sql, "title": title, "unit": "", "note": format!("#{tag}")}))
}

/// `action` is `forecast` or `usual`.
pub fn outlook(action: &str, series: &str, period: &str, title: &str) -> String {
    plan(json!({action: series, "for": period, "adds_up": true, "title": title, "note": ""}))
}

pub fn verified(id: &str) -> String {
    plan(json!({ "verified": id }))
}

/// `then` is `answer`, `only` or `list`. A call that [`DRAFTING`] marks follows, and is answered with [`draft`].
pub fn lesson(then: &str) -> String {
    plan(json!({ "lesson": then }))
}

pub const DRAFTING: &str = "# Messages, oldest first";

/// Each fact is a table and what holds for it.
pub fn draft(text: &str, asked: bool, facts: &[(&str, &str)], conflicts: &[&str]) -> String {
    let facts: Vec<Value> = facts.iter().map(|(table, fact)| json!({"table": table, "fact": fact})).collect();
    json!({"text": text, "asked": asked, "term": "", "tables": [], "facts": facts, "conflicts": conflicts})
        .to_string()
}

pub fn clarify(question: &str, options: &[&str]) -> String {
    plan(json!({"clarify": question, "options": options}))
}

pub fn reply(text: &str) -> String {
    plan(json!({ "reply": text }))
}

pub fn talk(text: &str) -> String {
    plan(json!({ "talk": text }))
}

/// A comment or a report's summary.
pub fn prose(text: &str) -> String {
    json!({ "text": text }).to_string()
}
