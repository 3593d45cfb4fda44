//! What one query reads, and whether it may.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::rewrite::{self, StandIn};
use super::taint::{Class, Flow, Taint};
use super::{Admitted, Content, Contents, Level, Mask, Read, Rules};
use crate::domain::{ColumnDef, Dialect, TableDef, name_words};
use crate::sql::Refusal;
use crate::sql::lexer::{self, Lexeme, lex};
use crate::sql::refusal::excerpt;
use crate::sql::resolve::{
    BaseColumn, BlockId, Clause, ExprId, Field, Kind, RelationId, Resolved, Source, Span, Unknown, resolve,
};

pub struct Reading<'a> {
    pub(super) query: Resolved<'a>,
    pub(super) words: Vec<Lexeme<'a>>,
    /// Every name in the text, in lower case.
    names: HashSet<String>,
    rules: &'a Rules,
    /// For each table in a `FROM`, the columns that the query is seen to use.
    reached: Vec<(RelationId, &'a TableDef, BTreeSet<usize>)>,
    /// A place where the engine may understand the text otherwise than the resolver.
    doubt: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Denial {
    pub refusal: Refusal,
    /// Whether the cause may be a mere mistake, which the engine would describe better.
    pub may_be_mistake: bool,
}

impl From<Refusal> for Denial {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, may_be_mistake: false }
    }
}

impl<'a> Reading<'a> {
    /// Refuses a query that names a table or a column that the asker may not read.
    pub fn new(sql: &'a str, rules: &'a Rules) -> Result<Self, Denial> {
        let (query, words) = (resolve(sql, &rules.catalog)?, lex(sql, rules.catalog.dialect)?);
        let names = words.iter().filter_map(Lexeme::name).map(|name| name.to_lowercase()).collect();
        let mut reading = Self { query, words, names, rules, reached: Vec::new(), doubt: None };
        reading.check_tables()?;
        reading.check_columns()?;
        reading.check_whole_rows()?;
        reading.doubt = reading.find_doubt();
        reading.reached = reading.find_reached();
        Ok(reading)
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.rules.catalog.dialect
    }

    pub(super) fn words_in(&self, span: &Span) -> &[Lexeme<'a>] {
        rewrite::within(&self.words, span)
    }

    pub(super) fn words_of(&self, expr: ExprId) -> &[Lexeme<'a>] {
        self.words_in(&self.query[expr].span)
    }

    fn tables(&self) -> impl Iterator<Item = (RelationId, &'a TableDef)> {
        self.query.relations().filter_map(|id| Some((id, self.query[id].table()?)))
    }

    fn mentions(&self, name: &str) -> bool {
        self.names.contains(&name.to_lowercase())
    }

    /// A table that the catalog lacks could be anything: a partition of a protected one, say.
    fn check_tables(&self) -> Result<(), Denial> {
        let query = &self.query;
        let unlisted = query.relations().map(|id| &query[id]).filter(|relation| {
            let words = self.words_in(&relation.span);
            let is_unknown = matches!(relation.source, Source::Unknown);
            is_unknown && (self.rules.confined || !describes_structure(words, self.dialect()))
                || self.dialect() == Dialect::Postgres && words.first().is_some_and(|word| word.is("only"))
        });
        let after_in = query.unresolved.iter().filter(|unknown| {
            let before = self.words_in(&(0..unknown.span.start)).last();
            unknown.what == Unknown::Construct && before.is_some_and(|word| word.is("in"))
        });
        let mut spans = unlisted.map(|relation| &relation.span).chain(after_in.map(|unknown| &unknown.span));
        spans.next().map_or(Ok(()), |span| {
            let name = excerpt(query.slice(span));
            Err(self.perhaps_a_mistake(format!("`{name}` is not one of the tables that you may read.")))
        })
    }

    fn check_columns(&self) -> Result<(), Denial> {
        let unknown = self.query.unresolved.iter().filter(|unknown| unknown.what == Unknown::Column);
        let names = unknown.flat_map(|unknown| self.words_in(&unknown.span)).filter_map(Lexeme::name);
        for name in names {
            for (_, table) in self.tables() {
                let mut denied = self.rules.of(table).denied.iter();
                if let Some(column) = denied.find(|column| column.eq_ignore_ascii_case(&name)) {
                    return Err(is_denied(&format!("{}.{column}", table.name)).into());
                }
            }
        }
        Ok(())
    }

    /// The engine's own message could name what a role hides.
    fn perhaps_a_mistake(&self, message: String) -> Denial {
        Denial { refusal: Refusal::forbidden(message), may_be_mistake: !self.rules.confined }
    }

    fn find_doubt(&self) -> Option<Span> {
        let query = &self.query;
        let unresolved = query.unresolved.iter().filter(|unknown| unknown.what != Unknown::ViewDefinition);
        // SQLite takes `t.'name'` for a column.
        let quoted =
            self.words.windows(2).filter(|pair| pair[0].is(".") && pair[1].kind == lexer::Kind::Text);
        // These clauses add columns, made of the others, that the tree does not show.
        let added = self.words.windows(4).filter(|words| {
            let is_search = words[1].is("search") && words[3].is("first");
            words[0].is(")") && (is_search || words[1].is("cycle") && words[3].is_any(", set restrict"))
        });
        let aliases = query.exprs().filter(|&expr| self.may_not_be_alias(expr));
        (unresolved.map(|unknown| unknown.span.clone()))
            .chain(quoted.map(|pair| pair[1].range()))
            .chain(added.filter(|_| self.names.contains("recursive")).map(|words| words[1].range()))
            .chain(aliases.map(|expr| query[expr].span.clone()))
            .next()
    }

    /// Where an output's alias is also the name of a row or a column, engines differ on which wins.
    fn may_not_be_alias(&self, expr: ExprId) -> bool {
        let (query, own) = (&self.query, &self.query[expr]);
        let Kind::Output(output) = own.kind else { return false };
        let Some(name) = self.words_of(expr).iter().find_map(Lexeme::name) else { return false };
        let is_named = |own: &String| own.to_lowercase() == name.to_lowercase();
        let mut relations = query.relations().map(|id| &query[id]);
        match self.dialect() {
            Dialect::Postgres => own.parent.is_some() && relations.any(|relation| is_named(&relation.name)),
            Dialect::MySql if own.clause == Clause::Having => {
                let is_rival = |&key: &ExprId| match &query[key].kind {
                    Kind::Column(fields) => {
                        query[key].kind != query[output].kind
                            && fields
                                .iter()
                                .any(|field| is_named(&query[field.relation].columns[field.column]))
                    }
                    _ => false,
                };
                query[own.block].group.iter().any(is_rival)
            }
            _ => false,
        }
    }

    fn find_reached(&self) -> Vec<(RelationId, &'a TableDef, BTreeSet<usize>)> {
        let mut used: HashMap<RelationId, BTreeSet<usize>> = HashMap::new();
        for expr in self.query.exprs() {
            match &self.query[expr].kind {
                Kind::Column(fields) => fields.iter().for_each(|field| {
                    used.entry(field.relation).or_default().insert(field.column);
                }),
                Kind::Row(relation) => {
                    used.entry(*relation).or_default().extend(0..self.query[*relation].columns.len());
                }
                _ => {}
            }
        }
        let of_table = |(id, table): (RelationId, &'a TableDef)| {
            let mut columns = used.remove(&id).unwrap_or_default();
            // SQLite's rowid is another name for an integer primary key.
            if !columns.split_off(&table.columns.len()).is_empty() && self.dialect() == Dialect::Sqlite {
                let is_key = |name: &String| table.primary_key == [name.as_str()];
                columns.extend(table.columns.iter().position(|column| is_key(&column.name)));
            }
            (id, table, columns)
        };
        self.tables().map(of_table).collect()
    }

    /// The columns that the query uses or, for all that can be told, might.
    fn exposed(&self, table: &'a TableDef, used: &BTreeSet<usize>) -> impl Iterator<Item = usize> {
        let is_exposed = move |index: &usize| self.doubt.is_some() || used.contains(index);
        (0..table.columns.len()).filter(is_exposed)
    }

    /// The `sql_name` of each table whose contents [`Self::admit`] needs.
    pub fn to_examine(&self) -> Vec<&'a str> {
        let mut tables = Vec::new();
        for (_, table, used) in &self.reached {
            for index in self.exposed(table, used) {
                let rule = &self.rules.of(table).columns[index];
                let is_text = Content::may_be_in(table.columns[index].kind);
                if rule.level == Level::Contact || rule.level == Level::Ordinary && is_text {
                    tables.extend(rule.sources.iter().flatten().map(|(table, _)| table.as_str()));
                    tables.extend(rule.sources.is_none().then_some(table.sql_name.as_str()));
                }
            }
        }
        tables.into_iter().unique().collect()
    }

    fn taint_of<'c>(
        &self,
        table: &'c TableDef,
        index: usize,
        contents: &'c HashMap<String, Arc<Contents>>,
    ) -> Taint<'c> {
        let (column, rule) = (&table.columns[index].name, &self.rules.of(table).columns[index]);
        let class_of = |table: &str, column: &str| {
            let content = contents.get(table).and_then(|contents| contents.get(column));
            match (rule.level, content) {
                (Level::Allowed, _) | (Level::Contact, Some(Content::Flags)) => Class::Clean,
                (Level::Masked | Level::Denied, _) => Class::Whole { is_email: false },
                (_, Some(Content::Secret)) => Class::Sealed,
                (_, Some(Content::Emails)) => Class::Whole { is_email: true },
                (_, Some(Content::Contact)) => Class::Whole { is_email: false },
                (Level::Contact, _) => Class::Whole { is_email: is_named_email(column) },
                (_, Some(Content::Documents(members))) => Class::Documents(members),
                (_, Some(Content::Flags) | None) => Class::Clean,
            }
        };
        let class = match rule.sources.as_deref() {
            None | Some([]) => class_of(&table.sql_name, column),
            // Under another name it may have been cut or respelt, so that what follows an `@` is no domain.
            Some([(table, source)]) => match class_of(table, source) {
                Class::Whole { .. } if source != column => Class::Whole { is_email: false },
                class => class,
            },
            // The view made these, not the asker, so they are as safe to compare as stored values.
            Some(sources) => {
                match sources.iter().map(|(table, column)| class_of(table, column)).collect_vec() {
                    classes if classes.contains(&Class::Sealed) => Class::Sealed,
                    classes if classes.iter().all(|class| *class == Class::Clean) => Class::Clean,
                    _ => Class::Whole { is_email: false },
                }
            }
        };
        Taint { class, column }
    }

    /// `typed` is what people wrote, in lower case, or `None` if they wrote the SQL itself.
    pub fn admit(
        &self,
        contents: &HashMap<String, Arc<Contents>>,
        typed: Option<&str>,
    ) -> Result<Admitted, Denial> {
        let (query, mut stored) = (&self.query, HashMap::new());
        let (mut stand_ins, mut notes) = (Vec::new(), Vec::new());
        for (relation, table, used) in &self.reached {
            let taints =
                (0..table.columns.len()).map(|index| self.taint_of(table, index, contents)).collect_vec();
            let protected = used.iter().filter(|&&column| taints[column].is_protected());
            stored.extend(protected.map(|&column| (Field { relation: *relation, column }, taints[column])));
            stand_ins.extend(self.stand_in(*relation, table, used, &taints));
            notes.extend(self.notes_on(*relation, table));
        }
        let outputs = &query[query.top()].outputs;
        let (taints, domains) = match &self.doubt {
            _ if stored.is_empty() => (Vec::new(), Vec::new()),
            Some(span) => {
                return Err(self.perhaps_a_mistake(format!(
                    "Tally cannot tell what `{}` refers to, and the query reads a protected column.",
                    excerpt(query.slice(span))
                )));
            }
            None => Flow::follow(self, &stored, typed).map_err(misuse)?,
        };
        let masked = taints.iter().enumerate().filter(|(_, taint)| taint.is_protected());
        let names = masked.clone().map(|(_, taint)| taint.column).unique().join(", ");
        notes.extend((!names.is_empty()).then(|| format!("Hidden for privacy: {names}.")));

        let guards = domains.iter().flat_map(|&expr| self.domain_guard(expr)).collect();
        let (rewritten, edited) =
            rewrite::with_stand_ins(query, &self.words, &stand_ins, self.may_fail_on_a_row(), guards);
        let is_named_after_edit = |expr: ExprId| {
            matches!(self.dialect(), Dialect::Sqlite | Dialect::MySql)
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
            masks: masked.map(|(column, taint)| Mask { column, numbered: taint.is_whole() }).collect(),
            screened: outputs.iter().positions(|output| self.may_hold_strays(output.expr)).collect(),
            renamed: unnamed.collect(),
        })
    }

    /// Whether `output` is made of stored text, none of which the policy allows outright.
    fn may_hold_strays(&self, output: ExprId) -> bool {
        let bases = self.query.base_columns(output);
        let is_allowed = |base: &BaseColumn| {
            let mut columns = base.table.columns.iter().zip(&self.rules.of(base.table).columns);
            columns.any(|(column, rule)| column.name == base.column.name && rule.level == Level::Allowed)
        };
        bases.iter().any(|base| Content::may_be_in(base.column.kind)) && !bases.iter().any(is_allowed)
    }

    /// Rows that differ only in a denied column would be taken for the same, and figures be wrong.
    fn check_whole_rows(&self) -> Result<(), Refusal> {
        let query = &self.query;
        let cut = self.tables().filter(|(_, table)| !self.rules.of(table).denied.is_empty()).collect_vec();
        let Some((_, first)) = cut.first() else { return Ok(()) };
        let is_bare =
            |&&(id, table): &&(RelationId, &TableDef)| table.columns.is_empty() && self.is_taken_whole(id);
        if let Some((_, table)) = cut.iter().find(is_bare) {
            return Err(Refusal::forbidden(format!("Every column of {} is protected.", table.name)));
        }
        let is_shared = |&(own, table): &(RelationId, &TableDef)| {
            query.relations().filter(|&other| other != own).any(|other| {
                let denied = query[other].table().into_iter().flat_map(|table| &self.rules.of(table).denied);
                let mut names = query[other].columns.iter().chain(denied);
                names.any(|name| self.rules.of(table).denied.iter().any(|own| own.eq_ignore_ascii_case(name)))
            })
        };
        // A key keeps one table's rows apart, but not those of two.
        let keyless = cut.iter().filter(|(_, table)| table.primary_key.is_empty()).map(|(id, _)| *id);
        let (short, alike) = (
            self.blocks_starring(cut.iter().map(|(id, _)| *id).collect()),
            self.blocks_starring(keyless.collect()),
        );
        let merges = self.mentions("natural") && cut.iter().any(is_shared)
            || short.iter().any(|&block| query[block].arms.len() > 1 && !query[block].union_all)
            || alike.iter().any(|&block| query[block].distinct);
        if !merges {
            return Ok(());
        }
        Err(Refusal::forbidden(format!(
            "Some columns of {} are protected, so its whole rows cannot be compared by DISTINCT, UNION, \
             INTERSECT, EXCEPT or NATURAL JOIN. Name the columns, or use UNION ALL.",
            first.name
        )))
    }

    /// The blocks to whose outputs `*` carries the columns of those relations.
    fn blocks_starring(&self, relations: HashSet<RelationId>) -> HashSet<BlockId> {
        let (query, mut found) = (&self.query, HashSet::new());
        loop {
            let known = found.len();
            for block in query.blocks() {
                let carries = |field: &Field| {
                    relations.contains(&field.relation)
                        || query[field.relation].query().is_some_and(|inner| found.contains(&inner))
                };
                let stars = query[block].outputs.iter().map(|output| &query[output.expr]).any(|expr| {
                    expr.implied.is_some()
                        && matches!(&expr.kind, Kind::Column(fields) if fields.iter().any(carries))
                });
                if stars || query[block].arms.iter().any(|arm| found.contains(arm)) {
                    found.insert(block);
                }
            }
            if found.len() == known {
                return found;
            }
        }
    }

    /// `None` where the table itself can stay, as nothing in the text could reach what it must not.
    fn stand_in(
        &self,
        relation: RelationId,
        table: &'a TableDef,
        used: &BTreeSet<usize>,
        taints: &[Taint],
    ) -> Option<StandIn<'a>> {
        let (rule, own, dialect) = (self.rules.of(table), &self.query[relation], self.dialect());
        let after_alias =
            own.alias.as_ref().and_then(|alias| self.words_in(&(alias.end..usize::MAX)).first());
        let by_position = after_alias.is_some_and(|word| word.is("("));
        let is_unused = |index: &usize| taints[*index].is_protected() && !used.contains(index);
        let unused = (0..taints.len()).filter(is_unused).map(|index| &table.columns[index].name);
        let mut kept_out = rule.denied.iter().chain(unused).peekable();
        let is_needed = rule.is_filtered()
            || table.columns.is_empty()
            || by_position && (!rule.denied.is_empty() || taints.iter().any(|taint| taint.is_protected()))
            || used.iter().any(|&index| taints[index].class == Class::Sealed)
            || kept_out.peek().is_some()
                && (self.doubt.is_some()
                    || self.is_taken_whole(relation)
                    || self.mentions("natural")
                    || kept_out.any(|name| self.mentions(name)));
        let column = |(index, column): (usize, &ColumnDef)| match taints[index].class {
            Class::Sealed if used.contains(&index) => Some(format!("'?' AS {}", column.sql_name)),
            _ if is_unused(&index) => by_position.then(|| format!("NULL AS {}", column.sql_name)),
            _ => Some(column.sql_name.clone()),
        };
        is_needed.then(|| {
            let listed = own.columns.iter().skip(table.columns.len()).filter(|_| !by_position);
            let system = listed.map(|name| format!("{name} AS {}", dialect.quote(name)));
            let columns = table.columns.iter().enumerate().filter_map(column).chain(system);
            StandIn { relation, table, rule, columns: columns.collect() }
        })
    }

    /// By `*`, or as a row.
    fn is_taken_whole(&self, relation: RelationId) -> bool {
        self.query.exprs().map(|expr| &self.query[expr]).any(|expr| match &expr.kind {
            Kind::Row(own) => *own == relation,
            Kind::Column(fields) if expr.implied.is_some() && expr.parent.is_none() => {
                fields.iter().any(|field| field.relation == relation)
            }
            _ => false,
        })
    }

    fn notes_on(&self, relation: RelationId, table: &TableDef) -> Vec<String> {
        let rule = self.rules.of(table);
        let left_out =
            (!rule.denied.is_empty() && self.is_taken_whole(relation)).then(|| match self.rules.confined {
                true => format!("Columns of {} that you may not read were left out.", table.name),
                false => format!("Left out for privacy: {}.", rule.denied.join(", ")),
            });
        let filtered = rule
            .is_filtered()
            .then(|| format!("Only the rows of {} that you may see are included.", table.name));
        left_out.into_iter().chain(filtered).collect()
    }

    /// Whether an error could tell of a row, were the engine to test it before its filter does.
    fn may_fail_on_a_row(&self) -> bool {
        let query = &self.query;
        let is_constant =
            |expr: ExprId| matches!(query[expr].kind, Kind::Text(_) | Kind::Number(_) | Kind::Null);
        let may_fail = |expr: ExprId| match &query[expr].kind {
            _ if query[expr].block == query.top()
                && matches!(query[expr].clause, Clause::Select | Clause::OrderBy)
                && self.dialect() != Dialect::Sqlite =>
            {
                false
            }
            Kind::Like { .. } => {
                let is_plain =
                    |&part: &ExprId| matches!(&query[part].kind, Kind::Text(text) if !text.contains('\\'));
                !query[expr].children.last().is_some_and(is_plain)
                    || self.words_of(expr).iter().any(|word| word.is("escape"))
            }
            Kind::Call(call) if call.aggregate => false,
            Kind::Call(_)
            | Kind::Cast(_)
            | Kind::Arithmetic(_)
            | Kind::Negate
            | Kind::Concat
            | Kind::Other => !query[expr].children.iter().copied().all(is_constant),
            Kind::Subquery(block) => query[*block].correlated,
            _ => false,
        };
        self.doubt.is_some() || query.exprs().any(may_fail)
    }

    fn reads(&self) -> Vec<Read> {
        let tables =
            self.reached.iter().map(|(_, table, used)| self.rules.read_of(table, self.exposed(table, used)));
        let unknown = self.query.relations().any(|id| matches!(self.query[id].source, Source::Unknown));
        tables.chain(unknown.then(Read::of_engines_catalog)).unique().collect()
    }
}

/// The guard has already refused the parts of an engine's catalog that hold values.
fn describes_structure(name: &[Lexeme], dialect: Dialect) -> bool {
    let parts: Option<Vec<_>> = name.iter().step_by(2).map(Lexeme::name).collect();
    match (parts.as_deref().unwrap_or_default(), dialect) {
        ([.., schema, _], _) if schema == "information_schema" => true,
        ([.., schema, _], Dialect::Postgres) => schema == "pg_catalog",
        ([table], Dialect::Postgres) => table.starts_with("pg_"),
        ([.., table], Dialect::Sqlite) => matches!(&**table, "sqlite_master" | "sqlite_schema"),
        _ => false,
    }
}

fn is_named_email(column: &str) -> bool {
    name_words(column).iter().any(|word| word == "mail" || word.starts_with("email"))
}

fn is_denied(column: &str) -> Refusal {
    Refusal::forbidden(format!(
        "The column {column} is protected, so it cannot be shown, filtered or counted."
    ))
}

fn misuse(Taint { class, column }: Taint) -> Refusal {
    let uses = match class {
        Class::Sealed => return is_denied(column),
        Class::Documents(_) => "take its other members one at a time, by a plain path",
        _ => {
            "select it as it is (it shows as hidden), count, group, sort or join by it alone, test it for NULL, \
             take an e-mail address's domain or match it by LIKE '%@domain', or compare it by = with a whole value that the asker typed"
        }
    };
    Refusal::forbidden(format!(
        "The column {column} is masked, and this query could reveal it. A query may {uses}."
    ))
}
