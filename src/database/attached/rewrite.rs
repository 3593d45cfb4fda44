//! Edits of a query that may lie inside each other.

use std::cmp::Reverse;

use crate::sql::resolve::{Resolved, Span};

/// Puts `before`, the rewritten text of `inner`, and `after` in the place of `span`.
#[derive(Clone)]
pub struct Rewrite {
    pub span: Span,
    before: String,
    inner: Option<Span>,
    after: String,
}

impl Rewrite {
    pub fn replace(span: &Span, text: impl AsRef<str>) -> Self {
        Self { span: span.clone(), before: format!(" {} ", text.as_ref()), inner: None, after: String::new() }
    }

    pub fn around(span: &Span, before: &str, inner: &Span, after: &str) -> Self {
        Self {
            span: span.clone(),
            before: format!(" {before}"),
            inner: Some(inner.clone()),
            after: format!("{after} "),
        }
    }

    /// Whether the text at `span` is gone.
    pub fn removes(&self, span: &Span) -> bool {
        self.inner.is_none() && contains(&self.span, span)
    }
}

pub fn contains(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The part of the query in `span`, rewritten.
pub fn rewritten(query: &Resolved, span: &Span, rewrites: &[Rewrite]) -> String {
    let mut sorted: Vec<&Rewrite> = rewrites.iter().collect();
    sorted.sort_by_key(|it| (it.span.start, Reverse(it.span.end), it.inner.as_ref() != Some(&it.span)));
    write(&query.sql, span, &sorted)
}

fn write(sql: &str, span: &Span, rewrites: &[&Rewrite]) -> String {
    let (mut text, mut done) = (String::new(), span.start);
    for (index, rewrite) in rewrites.iter().enumerate() {
        if rewrite.span.start >= done && rewrite.span.end <= span.end {
            let inner = rewrite.inner.as_ref().map(|inner| {
                stacker::maybe_grow(64 << 10, 1 << 20, || write(sql, inner, &rewrites[index + 1..]))
            });
            text.extend([
                &sql[done..rewrite.span.start],
                &rewrite.before,
                &inner.unwrap_or_default(),
                &rewrite.after,
            ]);
            done = rewrite.span.end;
        }
    }
    text + &sql[done..span.end]
}
