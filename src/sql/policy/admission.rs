//! The last step: what to run for a query, and what to hide in its result.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::denial::is_denied;
use super::flow::{Flow, Followed};
use super::mentions::redacted;
use super::reading::Reading;
use super::stored::content_of;
use super::taint::{Class, Taint};
use super::{Admitted, Content, Contents, Denial, Level, Mask, Read, rewrite};
use crate::domain::{ColumnType, TableDef};
use crate::say;
use crate::sql::Refusal;
use crate::sql::refusal::excerpt;
use crate::sql::resolve::{BaseColumn, ExprId, Field, Kind, RelationId, Source};

impl Reading<'_> {
    /// `typed` is what people wrote, in lower case, or `None` if they wrote the SQL itself.
    pub fn admit(
        &self,
        contents: &HashMap<String, Arc<Contents>>,
        typed: Option<&str>,
    ) -> Result<Admitted, Denial> {
        let (query, mut stored) = (&self.query, HashMap::new());
        let (mut secure_views, mut notes) = (Vec::new(), Vec::new());
        let dissected = LazyCell::new(|| self.dissected(typed));
        for (relation, table, used) in &self.reached {
            let taints =
                (0..table.columns.len()).map(|index| self.taint_of(table, index, contents)).collect_vec();
            let protected = used.iter().filter(|&&column| taints[column].is_protected());
            stored.extend(protected.map(|&column| (Field { relation: *relation, column }, taints[column])));
            let redact = |index: usize| {
                let column = &table.columns[index];
                let patterns = self.sources(table, index).into_iter().filter_map(|source| {
                    let Some(Content::Mentions(patterns)) = content_of(contents, &source) else {
                        return None;
                    };
                    let is_derived =
                        source.0 == table.sql_name && table.is_view() || column.formula.is_some();
                    (self.ambiguity.is_some()
                        || dissected.contains(&source)
                        || is_derived && !dissected.is_empty())
                    .then_some(patterns)
                });
                let patterns = patterns.flatten().unique().cloned().collect_vec();
                let is_open = self.rules.of(table).columns[index].level == Level::Allowed
                    || taints[index].is_protected();
                (!patterns.is_empty() && !is_open && column.kind == ColumnType::Text)
                    .then(|| (index, redacted(&column.sql_name, &patterns, self.dialect())))
            };
            let redacted: HashMap<usize, String> = self.exposed(table, used).filter_map(redact).collect();
            notes.extend(redacted.keys().sorted().map(|&index| {
                let name = &table.columns[index].name;
                say!("note-redacted", column = name)
            }));
            let secure_view = self.secure_view(*relation, table, used, &taints, &redacted);
            let lacks_columns =
                secure_view.as_ref().is_some_and(|view| view.columns.len() < table.columns.len())
                    || !self.rules.of(table).denied.is_empty();
            if lacks_columns {
                notes.extend(self.note_on_pattern(table)?);
            }
            secure_views.extend(secure_view);
            notes.extend(self.notes_on(*relation, table));
        }
        let outputs = &query[query.top()].outputs;
        let Followed { taints, domains, look_ups } = match &self.ambiguity {
            _ if stored.is_empty() => Followed::default(),
            Some(span) => {
                return Err(self.perhaps_a_mistake(format!(
                    "Tally cannot tell what `{}` refers to, and the query reads a protected column.",
                    excerpt(query.slice(span))
                )));
            }
            None => Flow::follow(self, &stored, typed)
                .map_err(|taint| misuse(taint, &self.how_to_lift([taint])))?,
        };
        let masked = taints.iter().enumerate().filter(|(_, taint)| taint.is_protected());
        let names = masked.clone().map(|(_, taint)| taint.column).unique().join(", ");
        let lift = self.how_to_lift(masked.clone().map(|(_, taint)| *taint));
        notes.extend((!names.is_empty()).then(|| format!("Hidden for privacy: {names}. {lift}")));

        let guards = domains.iter().flat_map(|&expr| self.domain_guard(expr)).collect();
        let (rewritten, edited) =
            rewrite::with_secure_views(query, &self.words, &secure_views, self.may_fail_on_a_row(), guards);
        let is_named_after_edit = |expr: ExprId| {
            self.dialect().outputs.named_after_text
                && edited.iter().any(|start| query[expr].span.contains(start))
        };
        let unnamed =
            outputs.iter().positions(|output| output.name.is_empty() && is_named_after_edit(output.expr));
        let name = |name: &str, expr| if name.is_empty() { query.text(expr) } else { name }.to_owned();
        Ok(Admitted {
            rewritten: (!edited.is_empty()).then_some(rewritten),
            notes: notes.into_iter().unique().collect(),
            reads: self.reads(),
            handles_hidden_values: !stored.is_empty()
                || self.tables().any(|(_, table)| self.rules.of(table).is_filtered()),
            outputs: outputs.iter().map(|output| name(&output.name, output.expr)).collect(),
            look_ups,
            masks: masked.map(|(column, taint)| Mask { column, numbered: taint.is_whole() }).collect(),
            screened: outputs
                .iter()
                .positions(|output| self.may_hold_strays(output.expr, contents))
                .collect(),
            renamed: unnamed.collect(),
        })
    }

    /// Whether `output` is made of stored text that the policy does not allow outright.
    fn may_hold_strays(&self, output: ExprId, contents: &HashMap<String, Arc<Contents>>) -> bool {
        let mut bases = self.query.base_columns(output);
        bases.retain(|base| self.rules.tables.get(&base.table.sql_name).is_none_or(|it| !it.is_supplied));
        let content = |base: &BaseColumn| content_of(contents, &(&base.table.sql_name, &base.column.name));
        let is_cleared = |base: &BaseColumn| {
            let mut columns = base.table.columns.iter().zip(&self.rules.of(base.table).columns);
            content(base) == Some(&Content::Lookalikes)
                || columns
                    .any(|(column, rule)| column.name == base.column.name && rule.level == Level::Allowed)
        };
        bases.iter().any(|base| !is_cleared(base) && matches!(content(base), Some(Content::Mentions(_))))
            || bases.iter().any(|base| Content::may_be_in(base.column.kind)) && !bases.iter().any(is_cleared)
    }

    fn how_to_lift<'t>(&self, taints: impl IntoIterator<Item = Taint<'t>>) -> String {
        let name = |Taint { column, .. }| {
            let (_, table) = self
                .tables()
                .find(|(_, table)| table.columns.iter().any(|own| std::ptr::eq(own.name.as_str(), column)))?;
            Some(format!("\"{}.{column}\"", table.name))
        };
        let names = taints.into_iter().filter_map(name).unique().join(", ");
        format!("Whoever runs Tally can lift this with `allow = [{names}]` in the policy.")
    }

    /// A pattern picks from what is left of `table`, and rows that differ only in the rest would look alike.
    fn note_on_pattern(&self, table: &TableDef) -> Result<Option<String>, Denial> {
        let is_pattern =
            |expr: ExprId| matches!(&self.query[expr].kind, Kind::Call(call) if call.name == "columns");
        if !self.query.exprs().any(is_pattern) {
            return Ok(None);
        }
        let note = format!("COLUMNS cannot pick the protected columns of {}.", table.name);
        match self.words.iter().any(|word| word.is_any("distinct union intersect except all")) {
            true => Err(self.perhaps_a_mistake(format!("{note} Name each column."))),
            false => Ok(Some(note)),
        }
    }

    fn notes_on(&self, relation: RelationId, table: &TableDef) -> Vec<String> {
        let rule = self.rules.of(table);
        let left_out =
            (!rule.denied.is_empty() && self.is_taken_whole(relation)).then(|| match self.rules.confined {
                true => say!("note-columns-left-out", table = table.name),
                false => say!("note-private-columns", columns = rule.denied.join(", ")),
            });
        let filtered = rule.is_filtered().then(|| say!("note-rows-filtered", table = table.name));
        left_out.into_iter().chain(filtered).collect()
    }

    fn reads(&self) -> Vec<Read> {
        let tables =
            self.reached.iter().map(|(_, table, used)| self.rules.read_of(table, self.exposed(table, used)));
        let unknown = self.query.relations().any(|id| matches!(self.query[id].source, Source::Unknown));
        tables.chain(unknown.then(Read::of_engines_catalog)).unique().collect()
    }
}

fn misuse(Taint { class, column }: Taint, how_to_lift: &str) -> Refusal {
    let uses = match class {
        Class::Sealed => return is_denied(column),
        Class::Documents(_) => "take its other members one at a time, by a plain path",
        _ => {
            "select it as it is (it shows as hidden), count, group, sort or join by it alone, test it for NULL, \
             take an e-mail address's domain or match it by LIKE '%@domain', or compare it by = with a whole value that the asker typed"
        }
    };
    Refusal::forbidden(format!(
        "The column {column} is masked, and this query could reveal it. A query may {uses}. {how_to_lift}"
    ))
}
