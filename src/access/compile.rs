//! Works out, table by table, what a grant shows of one catalog.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::grant::{Grant, NO_ROWS};
use super::pattern::Pattern;
use super::settings::{PolicySettings, Role};
use crate::domain::sensitivity::{Sensitivity, is_address_of_premises};
use crate::domain::{Catalog, ColumnDef, TableDef};
use crate::sql::policy::{ColumnRule, Level, Rules, TableRule, checked_filter, filtered_definition};
use crate::sql::resolve::{BaseColumn, Kind, Resolved, resolve};

/// What a grant says of one table, with every column still in its place.
#[derive(Clone)]
struct Share {
    visible: bool,
    /// Whether a role lists it by its own name.
    listed: bool,
    levels: Vec<Level>,
    filter: Option<String>,
}

struct Compiler<'a> {
    policy: &'a PolicySettings,
    catalog: &'a Catalog,
    shares: HashMap<&'a str, Share>,
    confined: bool,
    /// With every column. Views are added after what they read.
    rules: HashMap<String, TableRule>,
    hidden: HashSet<String>,
}

/// The error names a row filter that does not fit the database.
pub(super) fn compile(
    policy: &PolicySettings,
    grant: &Grant,
    catalog: &Arc<Catalog>,
) -> Result<Rules, String> {
    let share =
        |table| combined(policy, &grant.roles, table, catalog).map(|share| (table.sql_name.as_str(), share));
    let shares: HashMap<&str, Share> = catalog.tables().iter().map(share).collect::<Result<_, String>>()?;
    let denies = |role: &Role| !role.deny.is_empty() || !role.columns.is_empty();
    let confined = grant.database_role.is_some()
        || grant.roles.iter().all(denies)
        || !policy.deny.is_empty()
        || shares.values().any(|share| !share.visible || share.filter.is_some());
    let (rules, hidden) = Default::default();
    let mut compiler = Compiler { policy, catalog, shares, confined, rules, hidden };
    catalog.tables().iter().for_each(|table| compiler.settle(table));
    let Compiler { mut rules, hidden, .. } = compiler;

    rules.retain(|name, _| !hidden.contains(name));
    let is_shown = |table: &str, column: &String| {
        let index =
            catalog.table(table).and_then(|table| table.columns.iter().position(|own| own.name == *column));
        rules.get(table).zip(index).is_some_and(|(rule, index)| rule.columns[index].level != Level::Denied)
    };
    let is_whole = hidden.is_empty() && rules.values().all(|rule| rule.denied.is_empty());
    let visible = catalog.tables().iter().filter(|table| !hidden.contains(&table.sql_name));
    let catalog = match is_whole {
        true => catalog.clone(),
        false => {
            Arc::new(Catalog::new(catalog.dialect, visible.map(|table| cut(table, &is_shown)).collect()))
        }
    };
    rules.values_mut().for_each(|rule| rule.columns.retain(|column| column.level != Level::Denied));

    let (mut unprofiled, mut masked) = (Vec::new(), Vec::new());
    for (table, rule) in catalog.tables().iter().map(|table| (table, &rules[&table.sql_name])) {
        if rule.is_filtered() || rule.needs_approval || grant.database_role.is_some() || !policy.send_values {
            unprofiled.push(table.sql_name.clone());
        }
        let own = table.columns.iter().zip(&rule.columns).filter(|(column, rule)| {
            rule.level == Level::Masked
                || rule.level == Level::Contact
                    && Sensitivity::of_name(&table.name, &column.name, column.kind).is_ordinary()
        });
        masked.extend(own.map(|(column, _)| (table.sql_name.clone(), column.name.clone())));
    }
    Ok(Rules { catalog, tables: rules, confined, unprofiled, masked })
}

/// Without the columns that are not shown, and the keys that name them.
fn cut(table: &TableDef, is_shown: &dyn Fn(&str, &String) -> bool) -> TableDef {
    let has = |columns: &[String]| columns.iter().all(|column| is_shown(&table.sql_name, column));
    let mut own = table.clone();
    own.columns.retain(|column| is_shown(&table.sql_name, &column.name));
    own.primary_key.retain(|_| has(&table.primary_key));
    own.unique_keys.retain(|key| has(key));
    own.foreign_keys.retain(|key| {
        has(&key.columns)
            && !key.references.is_empty()
            && key.references.iter().all(|column| is_shown(&key.table, column))
    });
    own
}

fn by_name(table: &TableDef, column: &ColumnDef) -> Level {
    match Sensitivity::of_column(table, column) {
        Sensitivity::Contact if is_address_of_premises(table, column) => Level::Allowed,
        Sensitivity::Ordinary => Level::Ordinary,
        Sensitivity::Contact => Level::Contact,
        Sensitivity::Secret => Level::Denied,
    }
}

/// A role's word comes before the policy's, and that before the column's name.
fn share_of(
    policy: &PolicySettings,
    role: &Role,
    table: &TableDef,
    catalog: &Catalog,
) -> Result<Share, String> {
    let names = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.names_table(table));
    let listed = role.tables.iter().flatten().any(|pattern| pattern.is_exact() && pattern.names_table(table));
    let lists = role.columns.iter().filter(|(pattern, _)| pattern.names_table(table)).collect_vec();
    let level = |column: &ColumnDef| {
        let is_listed = |names: &[String]| names.iter().any(|name| name.eq_ignore_ascii_case(&column.name));
        let words = [&role.deny, &role.mask, &role.allow, &policy.deny, &policy.mask, &policy.allow];
        let mut said = words.iter().zip([Level::Denied, Level::Masked, Level::Allowed].into_iter().cycle());
        match said.find(|(patterns, _)| patterns.iter().any(|pattern| pattern.names_column(table, column))) {
            _ if !lists.iter().all(|(_, names)| is_listed(names)) => Level::Denied,
            // A wide pattern that masks must not loosen a secret.
            Some((_, Level::Masked)) => by_name(table, column).max(Level::Masked),
            Some((_, level)) => level,
            None => by_name(table, column),
        }
    };
    let conditions = role.rows.iter().filter(|(pattern, _)| pattern.names_table(table)).collect_vec();
    let check = |(_, condition): &(_, &String)| {
        checked_filter(table, condition, catalog)
            .map_err(|why| format!("the row filter on {} does not fit. {why}", table.name))
    };
    let filters: Vec<String> = conditions.iter().map(check).try_collect()?;
    Ok(Share {
        visible: role.tables.as_deref().is_none_or(names)
            && !names(&role.deny)
            && (listed || !names(&policy.deny))
            && conditions.iter().all(|(_, condition)| *condition != NO_ROWS),
        listed,
        levels: table.columns.iter().map(level).collect(),
        filter: (!filters.is_empty()).then(|| format!("({})", filters.join(" AND "))),
    })
}

/// Several roles add up, but never to a cell that none of them shows alone.
fn combined(
    policy: &PolicySettings,
    roles: &[Role],
    table: &TableDef,
    catalog: &Catalog,
) -> Result<Share, String> {
    let mut shares: Vec<Share> =
        roles.iter().map(|role| share_of(policy, role, table, catalog)).try_collect()?;
    let visible = shares.iter().any(|share| share.visible);
    shares.retain(|share| share.visible == visible);
    if visible && shares.iter().any(|share| share.filter.is_none()) {
        shares.retain(|share| share.filter.is_none());
    }
    // A hidden table still limits the views that read it, by all that any role says.
    let is_loosest = visible && shares.iter().map(|share| &share.filter).all_equal();
    let level = |index: usize| {
        let levels = shares.iter().map(|share| share.levels[index]);
        if is_loosest { levels.min() } else { levels.max() }.unwrap_or(Level::Denied)
    };
    let filter = shares.iter().filter_map(|share| share.filter.as_ref()).unique().join(if visible {
        " OR "
    } else {
        " AND "
    });
    Ok(Share {
        visible,
        listed: shares.iter().any(|share| share.listed),
        levels: (0..table.columns.len()).map(level).collect(),
        filter: (!filter.is_empty()).then_some(filter),
    })
}

impl<'a> Compiler<'a> {
    fn settle(&mut self, table: &'a TableDef) {
        if self.rules.contains_key(&table.sql_name) {
            return;
        }
        let Share { visible, levels, filter, .. } = self.shares[table.sql_name.as_str()].clone();
        let mut rule = TableRule {
            columns: levels.into_iter().map(|level| ColumnRule { level, sources: None }).collect(),
            filter,
            needs_approval: self.policy.approval.tables.iter().any(|pattern| pattern.names_table(table)),
            ..TableRule::default()
        };
        inherit_by_formulas(table, &mut rule.columns);
        // In place already, so that a view which reads itself ends the descent.
        self.rules.insert(table.sql_name.clone(), rule.clone());
        let is_safe = !table.is_view() || self.inherit(table, &mut rule);
        let denied = table.columns.iter().zip(&rule.columns).filter(|(_, rule)| rule.level == Level::Denied);
        rule.denied = denied.map(|(column, _)| column.name.clone()).collect();
        if !visible || !is_safe {
            self.hidden.insert(table.sql_name.clone());
        }
        self.rules.insert(table.sql_name.clone(), rule);
    }

    /// Gives a view the limits of what it reads. Returns whether it may be read at all.
    fn inherit(&mut self, view: &'a TableDef, rule: &mut TableRule) -> bool {
        let is_listed = self.shares[view.sql_name.as_str()].listed;
        let is_masking = self.shares.values().any(|share| share.levels.contains(&Level::Masked));
        let may_be_opaque = is_listed || !self.confined && !is_masking;
        let Ok(definition) = resolve(view.view_sql.as_deref().unwrap_or_default(), self.catalog) else {
            rule.needs_approval |= !self.policy.approval.tables.is_empty();
            return may_be_opaque;
        };
        let behind = definition.tables();
        behind.iter().for_each(|table| self.settle(table));
        let is_clear = definition.unresolved.is_empty();
        let rules = || behind.iter().map(|table| &self.rules[&table.sql_name]);
        rule.needs_approval |= rules().any(|rule| rule.needs_approval);
        if rules().any(TableRule::is_filtered) {
            rule.definition = filtered_definition(view, &definition, &self.rules).ok().filter(|_| is_clear);
            if rule.definition.is_none() {
                return false;
            }
        }
        for (index, (column, own)) in view.columns.iter().zip(&mut rule.columns).enumerate() {
            let bases = passed_on(
                &definition,
                (definition[definition.top()].outputs.len() == view.columns.len()).then_some(index),
            );
            let (levels, sources): (Vec<Level>, Vec<_>) = bases.iter().map(|base| self.source(base)).unzip();
            let inherited = levels.into_iter().max();
            own.level = match inherited {
                _ if own.level == Level::Allowed => Level::Allowed,
                Some(Level::Allowed) if own.level == by_name(view, column) => Level::Allowed,
                _ => own.level.max(inherited.unwrap_or_default()),
            };
            own.sources = (is_clear && !opens_json(&definition.sql))
                .then(|| sources.into_iter().flatten().unique().collect());
        }
        is_listed
            || (is_clear || may_be_opaque)
                && !behind.iter().any(|table| self.hidden.contains(&table.sql_name))
    }

    /// The level of a column that a view reads, and the columns whose values decide the rest.
    fn source(&self, BaseColumn { table, column }: &BaseColumn) -> (Level, Vec<(String, String)>) {
        let index = table.columns.iter().position(|own| own.name == column.name).unwrap_or_default();
        let rule = &self.rules[&table.sql_name].columns[index];
        let sources = match &rule.sources {
            _ if rule.level == Level::Allowed => Vec::new(),
            Some(sources) => sources.clone(),
            None => vec![(table.sql_name.clone(), column.name.clone())],
        };
        (rule.level, sources)
    }
}

/// Gives each generated column the limits of those that it is computed from.
fn inherit_by_formulas(table: &TableDef, rules: &mut [ColumnRule]) {
    let levels: HashMap<&str, Level> =
        table.columns.iter().zip(&*rules).map(|(column, rule)| (column.name.as_str(), rule.level)).collect();
    for (column, rule) in table.columns.iter().zip(rules) {
        let Some(formula) = &column.formula else { continue };
        if rule.level != Level::Allowed {
            let mut inputs = table.made_of(column);
            inputs.retain(|input| levels[&*input.name] != Level::Allowed);
            rule.level = inputs.iter().map(|input| levels[&*input.name]).fold(rule.level, Level::max);
            let sources = inputs.iter().map(|input| (table.sql_name.clone(), input.name.clone()));
            rule.sources = (!opens_json(formula)).then(|| sources.collect());
        }
    }
}

/// What comes out of a document is not like the document, so it must be sampled itself.
fn opens_json(sql: &str) -> bool {
    ["json", "->", "#>"].iter().any(|sign| sql.to_lowercase().contains(sign))
}

/// The columns whose values reach one output of a view, or any. A count or a test passes none on.
fn passed_on<'c>(definition: &Resolved<'c>, output: Option<usize>) -> Vec<BaseColumn<'c>> {
    let stops = |kind: &Kind| match kind {
        Kind::Call(call) => {
            matches!(&*call.name, "count" | "length" | "char_length" | "row_number" | "rank" | "dense_rank")
        }
        _ => {
            matches!(kind, Kind::IsNull { .. } | Kind::Compare(_) | Kind::Like { .. } | Kind::InQuery { .. })
        }
    };
    let outputs = definition[definition.top()].outputs.iter().enumerate();
    let chosen = outputs.filter(|(index, _)| output.is_none_or(|output| output == *index));
    // A window's keys only choose its rows.
    let values = chosen.flat_map(|(_, output)| match &definition[output.expr].kind {
        kind @ Kind::Call(call) if call.window.is_some() && !stops(kind) => call.arguments.clone(),
        _ => vec![output.expr],
    });
    values.flat_map(|value| definition.base_columns_short_of(value, &stops)).collect()
}
