//! Questions about a query's expressions that several checks ask.

use itertools::Itertools;

use super::case::Case;
use super::wording;
use crate::domain::profile::{ColumnProfile, Shape};
use crate::domain::sensitivity::Sensitivity;
use crate::domain::{ColumnDef, ColumnType, TableDef, name_words};
use crate::sql::resolve::{BlockId, Call, Comparison, ExprId, Field, Kind, RelationId};

/// The stored column that a reference comes down to.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub field: Field,
    pub table: &'a TableDef,
    pub column: &'a ColumnDef,
    pub profile: Option<&'a ColumnProfile>,
}

/// A comparison of something that varies from row to row with constants.
pub struct Test {
    pub expr: ExprId,
    pub subject: ExprId,
    /// `BETWEEN` gives two, and `IN` one for each item.
    pub bounds: Vec<(Comparison, ExprId)>,
    /// `NOT IN`, `NOT BETWEEN` or `<>`, whose bounds are those of the plain form.
    pub negated: bool,
}

impl Stored<'_> {
    /// In an asker's words: `invoice total`.
    pub fn label(&self) -> String {
        wording::column(self.table, &self.column.name)
    }

    /// As the model must type it.
    pub fn sql_name(&self) -> String {
        format!("{}.{}", self.table.sql_name, self.column.sql_name)
    }

    pub fn sensitivity(&self) -> Sensitivity {
        let by_name = Sensitivity::of_name(&self.table.name, &self.column.name, self.column.kind);
        if by_name.is_ordinary() {
            self.profile.map_or(by_name, |profile| profile.sensitivity)
        } else {
            by_name
        }
    }

    pub fn has_shape(&self, wanted: impl Fn(&Shape) -> bool) -> bool {
        self.profile.is_some_and(|profile| profile.forms.iter().any(|form| wanted(&form.shape)))
    }

    pub fn is_date(&self) -> bool {
        match self.profile {
            _ if matches!(self.column.kind, ColumnType::Date | ColumnType::Timestamp) => true,
            Some(profile) => profile.dates.is_some(),
            None => self.is_named("date day time timestamp datetime at on dt ts created"),
        }
    }

    /// Whether the last word of its name is one of the space-separated `words`.
    pub fn is_named(&self, words: &str) -> bool {
        name_words(&self.column.name).last().is_some_and(|word| wording::among(words, word))
    }

    /// Whether both are the same column, through whichever relation.
    pub fn is(&self, other: &Stored) -> bool {
        std::ptr::eq(self.column, other.column)
    }

    /// Its table's rows, in an asker's words.
    pub fn rows(&self) -> String {
        wording::plural(&wording::noun(self.table))
    }

    pub fn name(&self) -> String {
        wording::plain(&self.column.name)
    }

    pub fn may_be_null(&self) -> bool {
        // A profile with no NULL in it may be old or a sample, so it settles nothing.
        self.column.nullable && !self.table.primary_key.contains(&self.column.name)
    }
}

impl<'a> Case<'a> {
    /// `expr` and all that is written inside it, short of subqueries.
    pub fn within(&self, expr: ExprId) -> Vec<ExprId> {
        let (mut parts, mut next) = (vec![expr], 0);
        while let Some(&part) = parts.get(next) {
            parts.extend(&self[part].children);
            next += 1;
        }
        parts
    }

    /// Like [`Self::within`], but also inside the outputs that aliases stand for.
    pub fn parts(&self, expr: ExprId) -> Vec<ExprId> {
        let expand = |part: ExprId| match self[part].kind {
            Kind::Output(output) => self.within(output),
            _ => vec![part],
        };
        self.within(expr).into_iter().flat_map(expand).collect()
    }

    pub fn ancestors(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(self[expr].parent, |&parent| self[parent].parent)
    }

    pub fn exprs_in(&self, block: BlockId) -> impl Iterator<Item = ExprId> {
        self.exprs().filter(move |&expr| self[expr].block == block)
    }

    pub fn unaliased(&self, expr: ExprId) -> ExprId {
        if let Kind::Output(output) = self[expr].kind { output } else { expr }
    }

    pub fn field(&self, expr: ExprId) -> Option<Field> {
        match &self[self.unaliased(expr)].kind {
            Kind::Column(fields) => fields.first().copied(),
            _ => None,
        }
    }

    pub fn columns(&self, expr: ExprId) -> Vec<ExprId> {
        self.parts(expr).into_iter().filter(|&part| self.field(part).is_some()).collect()
    }

    pub fn call(&self, expr: ExprId) -> Option<&Call> {
        if let Kind::Call(call) = &self[expr].kind { Some(call) } else { None }
    }

    /// A call of one of the space-separated `names`.
    pub fn call_of(&self, expr: ExprId, names: &str) -> Option<&Call> {
        self.call(expr).filter(|call| wording::among(names, &call.name))
    }

    /// Whether rows are sorted by exactly `expr`, in its block or in a window.
    pub fn is_sort_key(&self, expr: ExprId) -> bool {
        let window = self[expr].parent.and_then(|parent| self.call(parent)?.window.as_ref());
        window
            .map_or(&self[self[expr].block].order, |window| &window.order)
            .iter()
            .any(|key| key.expr == expr)
    }

    pub fn is_aggregate(&self, expr: ExprId) -> bool {
        self.call(expr).is_some_and(|call| call.aggregate && call.window.is_none())
    }

    pub fn aggregates(&self, block: BlockId) -> Vec<ExprId> {
        self.exprs_in(block).filter(|&expr| self.is_aggregate(expr)).collect()
    }

    /// Whether `expr` is worked out from one row alone, with no aggregate, window or subquery.
    pub fn is_rowwise(&self, expr: ExprId) -> bool {
        self.parts(expr).into_iter().all(|part| match &self[part].kind {
            Kind::Call(call) => !call.aggregate && call.window.is_none(),
            Kind::Either(_) | Kind::Row(_) => false,
            _ => self.subquery(part).is_none(),
        })
    }

    pub fn is_constant(&self, expr: ExprId) -> bool {
        self.is_rowwise(expr) && self.columns(expr).is_empty()
    }

    fn subquery(&self, expr: ExprId) -> Option<BlockId> {
        match self[expr].kind {
            Kind::Subquery(query) | Kind::Exists(query) | Kind::InQuery { query, .. } => Some(query),
            _ => None,
        }
    }

    pub fn is_inside(&self, block: BlockId, outer: BlockId) -> bool {
        std::iter::successors(Some(block), |&block| self[block].parent).any(|block| block == outer)
    }

    /// The relations outside `block` whose columns it reads.
    pub fn read_from_outside(&self, block: BlockId) -> Vec<RelationId> {
        let inside =
            self.exprs().filter(|&expr| self[block].correlated && self.is_inside(self[expr].block, block));
        let read = inside.filter_map(|expr| Some(self.field(expr)?.relation));
        read.filter(|&relation| !self.is_inside(self[relation].block, block)).collect()
    }

    /// The relations that `expr` reads, also from inside its subqueries.
    pub fn relations_read(&self, expr: ExprId) -> Vec<RelationId> {
        let read = |part| match self.subquery(part) {
            Some(query) => self.read_from_outside(query),
            None => self.field(part).map(|field| field.relation).into_iter().collect(),
        };
        self.parts(expr).into_iter().flat_map(read).unique().collect()
    }

    pub fn is_local(&self, expr: ExprId) -> bool {
        let block = self[expr].block;
        !self[block].correlated
            || self.relations_read(expr).iter().all(|&relation| self[relation].block == block)
    }

    pub fn conjuncts(&self, expr: ExprId) -> Vec<ExprId> {
        match self[expr].kind {
            Kind::And => self[expr].children.iter().flat_map(|&child| self.conjuncts(child)).collect(),
            _ => vec![expr],
        }
    }

    /// Everything that `ON`, `USING` and `WHERE` demand of a block's rows.
    pub fn conditions(&self, block: BlockId) -> Vec<ExprId> {
        let joined = self[block].joins.iter().flat_map(|join| &join.conditions);
        joined.chain(&self[block].filter).flat_map(|&condition| self.conjuncts(condition)).collect()
    }

    /// The expression that a reference stands for, through aliases, CTEs and subqueries.
    pub fn source(&self, expr: ExprId) -> ExprId {
        let next = |&expr: &ExprId| self.behind(self.field(expr)?);
        self.unaliased(std::iter::successors(Some(expr), next).last().unwrap_or(expr))
    }

    pub fn stored(&self, expr: ExprId) -> Option<Stored<'a>> {
        self.stored_field(self.field(self.source(expr))?)
    }

    /// Like [`Self::stored`], but a column of a set operation has one for each arm.
    pub fn origins(&self, expr: ExprId) -> Vec<Stored<'a>> {
        let (mut sources, mut next) = (vec![self.source(expr)], 0);
        while let Some(&source) = sources.get(next) {
            if let Kind::Either(arms) = &self[source].kind {
                // An arm of a recursive CTE can read the very column that it fills.
                let new = arms.iter().map(|&arm| self.source(arm)).filter(|arm| !sources.contains(arm));
                sources.extend(new.collect_vec());
            }
            next += 1;
        }
        sources.into_iter().filter_map(|source| self.stored(source)).collect()
    }

    /// Every place where the query's own text names the stored column.
    pub fn mentions(&self, table: &TableDef, column: &str) -> Vec<ExprId> {
        let is_it = |it: Stored| it.table.sql_name == table.sql_name && it.column.name == column;
        let written = self.exprs().filter(|&expr| self[expr].implied.is_none() && self.field(expr).is_some());
        written.filter(|&expr| self.stored(expr).is_some_and(is_it)).collect()
    }

    /// Whether the table has too many rows to have been profiled whole.
    pub fn is_large(&self, table: &TableDef) -> bool {
        self.profiles.table(&table.sql_name).is_some_and(|profile| profile.sampled)
    }

    pub fn reads(&self, table: &str) -> bool {
        self.relations().any(|relation| self[relation].table().is_some_and(|own| own.sql_name == table))
    }

    /// Whether an outer join on the way to the reference's source can make it NULL.
    pub fn is_optional(&self, expr: ExprId) -> bool {
        let fields = std::iter::successors(self.field(expr), |&field| self.field(self.behind(field)?));
        fields.into_iter().any(|field| self[field.relation].optional)
    }

    pub fn may_be_null(&self, expr: ExprId) -> bool {
        let source = self.source(expr);
        self.is_optional(expr)
            || match self.stored(source) {
                Some(stored) => stored.may_be_null(),
                None => self.literal(source).is_none() && self.call_of(source, "count coalesce").is_none(),
            }
    }

    /// Whether the question or the query's own aliases use one of the space-separated `words`.
    pub fn speaks_of(&self, words: &str) -> bool {
        let outputs = self.blocks().flat_map(|block| &self[block].outputs).filter(|output| output.aliased);
        let mut named = outputs.flat_map(|output| name_words(&output.name));
        self.asks(words) || named.any(|word| wording::among(words, &word))
    }

    pub fn stored_field(&self, field: Field) -> Option<Stored<'a>> {
        let (table, column) = self.definition(field)?;
        Some(Stored { field, table, column, profile: self.profiles.column(&table.sql_name, &column.name) })
    }

    /// The one stored column that `expr` is worked out from, and `expr` as SQL on its table alone.
    pub fn on_table(&self, expr: ExprId) -> Option<(Stored<'a>, String)> {
        let expr = self.source(expr);
        if let Some(stored) = self.stored(expr) {
            return Some((stored, stored.column.sql_name.clone()));
        } else if !self.is_rowwise(expr) || self.field(expr).is_some() || !self.step() {
            return None;
        }
        let (mut found, mut edits) = (None::<Stored>, Vec::new());
        for part in self.within(expr) {
            if matches!(self[part].kind, Kind::Column(_) | Kind::Output(_)) {
                let (stored, sql) = self.on_table(part)?;
                if found.replace(stored).is_some_and(|other| other.field != stored.field) {
                    return None;
                }
                edits.push(self.replace(part, sql));
            }
        }
        Some((found?, format!("({})", self.splice(&self[expr].span, &edits))))
    }

    pub fn test(&self, expr: ExprId) -> Option<Test> {
        use Comparison::{Equal, GreaterOrEqual, LessOrEqual, NotEqual};
        let (subject, bounds, negated) = match (&self[expr].kind, &self[expr].children[..]) {
            (&Kind::Compare(how), &[left, right]) => {
                let (subject, how, bound) =
                    if self.is_constant(left) { (right, how.flipped(), left) } else { (left, how, right) };
                (subject, vec![(if how == NotEqual { Equal } else { how }, bound)], how == NotEqual)
            }
            (&Kind::Between { negated }, &[subject, low, high]) => {
                (subject, vec![(GreaterOrEqual, low), (LessOrEqual, high)], negated)
            }
            (&Kind::InList { negated }, [subject, items @ ..]) => {
                (*subject, items.iter().map(|&item| (Equal, item)).collect(), negated)
            }
            _ => return None,
        };
        let fits = !self.is_constant(subject) && bounds.iter().all(|&(_, bound)| self.is_constant(bound));
        (fits && !bounds.is_empty()).then_some(Test { expr, subject, bounds, negated })
    }

    /// The text of a string or a number, also under a cast or a minus sign.
    pub fn literal(&self, expr: ExprId) -> Option<String> {
        match (&self[expr].kind, &self[expr].children[..]) {
            (Kind::Text(text) | Kind::Number(text), _) => Some(text.clone()),
            (Kind::Cast(_), &[inner]) => self.literal(inner),
            (Kind::Negate, &[inner]) => Some(format!("-{}", self.literal(inner)?)),
            _ => None,
        }
    }

    /// The alias of the output that is exactly `expr`.
    pub fn alias_of(&self, expr: ExprId) -> Option<&str> {
        let outputs = &self[self[expr].block].outputs;
        outputs.iter().find(|output| output.aliased && output.expr == expr).map(|output| output.name.as_str())
    }

    /// What to call `expr` in front of an asker.
    pub fn label(&self, expr: ExprId) -> String {
        let expr = self.unaliased(expr);
        let root = self.ancestors(expr).last().unwrap_or(expr);
        let first_column =
            || self.base_columns(expr).first().map(|base| wording::column(base.table, &base.column.name));
        let alias = || self.alias_of(root).or(self.alias_of(self.source(expr))).map(wording::plain);
        self.stored(expr)
            .map(|stored| stored.label())
            .or_else(alias)
            .or_else(first_column)
            .unwrap_or("figure".into())
    }

    /// What one row of a relation is, in an asker's words.
    pub fn noun(&self, relation: RelationId) -> String {
        let inner = self[relation].query().and_then(|block| self[block].relations.first());
        match (self[relation].table(), inner) {
            (Some(table), _) => wording::noun(table),
            (None, Some(&inner)) if inner != relation && self.step() => self.noun(inner),
            _ => "row".into(),
        }
    }
}
