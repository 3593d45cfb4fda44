//! Resolves expressions. The parser's own visitor walks them, so no column is ever passed over.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::ops::ControlFlow;

use itertools::Itertools;
use sqlparser::ast::{
    self, AccessExpr, BinaryOperator, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgOperator,
    FunctionArguments, Ident, InTarget, UnaryOperator, Visit, Visitor, WindowSpec, WindowType,
};

use super::blocks::sort;
use super::names::Resolver;
use super::words::covering;
use super::{BlockId, Call, Clause, Comparison, ExprId, Kind, Place, Span, Unknown, Window};
use crate::domain::Dialect;

const AGGREGATES: &str = "count sum total avg min max median mode group_concat string_agg listagg array_agg \
    json_agg jsonb_agg json_object_agg jsonb_object_agg json_group_array json_group_object json_arrayagg \
    json_objectagg bool_and bool_or every bit_and bit_or bit_xor stddev stddev_pop stddev_samp std variance \
    var_pop var_samp corr covar_pop covar_samp regr_slope regr_intercept regr_r2 percentile_cont percentile_disc \
    percentile any_value arbitrary count_if min_by max_by map_agg approx_distinct approx_percentile";

impl Resolver<'_, '_> {
    pub fn expr(&mut self, expr: &ast::Expr) -> ExprId {
        self.operands(expr)[0]
    }

    /// Resolves the outermost expressions in any piece of syntax.
    pub fn operands(&mut self, syntax: &impl Visit) -> Vec<ExprId> {
        Walk::over(self, syntax).open.pop().unwrap_or_default().children
    }

    pub fn named_window(&mut self, spec: &WindowSpec) -> Window {
        Walk::over(self, spec).window(spec)
    }

    pub fn window_named(&self, name: &Ident) -> Window {
        let scope = self.scopes.last();
        scope.and_then(|scope| scope.windows.get(&name.value.to_lowercase())).cloned().unwrap_or_default()
    }
}

/// What has been found so far inside an expression.
#[derive(Default)]
struct Parts {
    children: Vec<ExprId>,
    query: Option<BlockId>,
}

struct Walk<'r, 's, 'c> {
    resolver: &'r mut Resolver<'s, 'c>,
    open: Vec<Parts>,
    resolved: HashMap<*const ast::Expr, ExprId>,
    /// Identifiers that name a member or a parameter, not a column.
    labels: HashSet<*const ast::Expr>,
    lambda_parameters: Vec<Vec<String>>,
    /// A subquery is resolved on entry, so the visitor's own pass through it is ignored.
    subquery_depth: usize,
    aggregate_depth: usize,
}

impl Visitor for Walk<'_, '_, '_> {
    type Break = Infallible;

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<Infallible> {
        if self.subquery_depth == 0 {
            let block = self.resolver.query(query, Place::Expression);
            self.innermost().query = Some(block);
        }
        self.subquery_depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &ast::Query) -> ControlFlow<Infallible> {
        self.subquery_depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &ast::Expr) -> ControlFlow<Infallible> {
        if self.subquery_depth == 0 {
            self.open.push(Parts::default());
            self.enter(expr);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &ast::Expr) -> ControlFlow<Infallible> {
        if self.subquery_depth == 0 {
            let parts = self.open.pop().unwrap_or_default();
            let id = self.leave(expr, parts);
            self.resolved.insert(expr, id);
            self.innermost().children.push(id);
        }
        ControlFlow::Continue(())
    }
}

impl<'r, 's, 'c> Walk<'r, 's, 'c> {
    fn over(resolver: &'r mut Resolver<'s, 'c>, syntax: &impl Visit) -> Self {
        let mut walk = Self {
            resolver,
            open: vec![Parts::default()],
            resolved: HashMap::new(),
            labels: HashSet::new(),
            lambda_parameters: Vec::new(),
            subquery_depth: 0,
            aggregate_depth: 0,
        };
        let ControlFlow::Continue(()) = syntax.visit(&mut walk);
        walk
    }

    fn innermost(&mut self) -> &mut Parts {
        self.open.last_mut().expect("the outermost entry stays until the walk ends")
    }

    fn id(&self, expr: &ast::Expr) -> ExprId {
        self.resolved[&std::ptr::from_ref(expr)]
    }

    fn enter(&mut self, expr: &ast::Expr) {
        match expr {
            ast::Expr::CompoundFieldAccess { root, access_chain } => {
                let members = access_chain.iter().filter_map(|access| match access {
                    AccessExpr::Dot(member) => Some(member),
                    AccessExpr::Subscript(_) => None,
                });
                let names = members.chain([&**root]).filter(|part| matches!(part, ast::Expr::Identifier(_)));
                self.labels.extend(names.map(std::ptr::from_ref));
            }
            ast::Expr::Lambda(lambda) => {
                self.lambda_parameters.push(lambda.params.iter().map(|own| own.name.value.clone()).collect());
            }
            ast::Expr::Function(function) => {
                self.aggregate_depth += usize::from(self.is_aggregate(function));
                for argument in arguments(function) {
                    if let FunctionArg::ExprNamed { name, operator, .. } = argument
                        && matches!(
                            operator,
                            FunctionArgOperator::RightArrow | FunctionArgOperator::Assignment
                        )
                    {
                        self.labels.insert(name);
                    }
                }
            }
            _ => {}
        }
    }

    fn leave(&mut self, expr: &ast::Expr, Parts { mut children, query }: Parts) -> ExprId {
        let (out, words) = (&self.resolver.out, &self.resolver.words);
        let subquery = query.map(|block| words.bracketed(&out[block].span));
        let inner = covering(children.iter().map(|&child| out[child].span.clone()).chain(subquery));
        let span = words.extent(expr, inner);
        let kind = self.kind(expr, &span, &mut children, query);
        let extends_first = match (expr, children.first()) {
            (ast::Expr::Nested(_), _) => true,
            (_, Some(&first)) => {
                matches!(kind, Kind::And | Kind::Or) && self.resolver.out[first].kind == kind
            }
            _ => false,
        };
        if !extends_first {
            return self.resolver.add(kind, span, children);
        }
        let (first, exprs) = (children.remove(0), &mut self.resolver.out.exprs);
        children.iter().for_each(|child| exprs[child.0].parent = Some(first));
        exprs[first.0].children.extend(children);
        exprs[first.0].span = span;
        first
    }

    fn kind(
        &mut self,
        expr: &ast::Expr,
        span: &Span,
        children: &mut Vec<ExprId>,
        query: Option<BlockId>,
    ) -> Kind {
        use ast::Expr as E;
        let keyword_call = |name: &str, children: &[ExprId]| {
            Kind::Call(Box::new(Call { name: name.into(), arguments: children.to_vec(), ..Call::default() }))
        };
        match (expr, query) {
            _ if self.labels.contains(&std::ptr::from_ref(expr)) => Kind::Other,
            (E::Identifier(name), _) => self.column(&[name], span),
            (E::CompoundIdentifier(parts), _) => self.column(&parts.iter().collect_vec(), span),
            (E::CompoundFieldAccess { root, access_chain }, _) => {
                self.column_before_subscript(root, access_chain);
                Kind::Other
            }
            (E::QualifiedWildcard(name, _), _) => self.row(name),
            (E::Value(value), _) => literal(&value.value),
            (E::TypedString(typed), _) => {
                let value = self.resolver.words.at(typed.value.span);
                children.push(self.resolver.add(literal(&typed.value.value), value, Vec::new()));
                Kind::Cast(typed.data_type.to_string().to_lowercase())
            }
            (E::Cast { data_type, .. } | E::Convert { data_type: Some(data_type), .. }, _) => {
                Kind::Cast(data_type.to_string().to_lowercase())
            }
            (E::BinaryOp { op, .. }, _) => operator(op),
            (E::UnaryOp { op: UnaryOperator::Not, .. }, _) => Kind::Not,
            (E::UnaryOp { op: UnaryOperator::Minus, .. }, _) => Kind::Negate,
            (E::IsNull(_), _) => Kind::IsNull { negated: false },
            (E::IsNotNull(_), _) => Kind::IsNull { negated: true },
            (E::In { negated, .. }, Some(query)) => Kind::InQuery { negated: *negated, query },
            (E::In { negated, target: InTarget::List(_), .. }, _) => Kind::InList { negated: *negated },
            (E::In { target: InTarget::Table { name, .. }, .. }, _) => {
                self.resolver.give_up(Unknown::Construct, self.resolver.words.name(name))
            }
            (E::AllOp { compare_op: BinaryOperator::NotEq, right, .. }, _)
            | (E::AnyOp { compare_op: BinaryOperator::Eq, right, .. }, _) => {
                match self.resolver.out[self.id(right)].kind {
                    Kind::Subquery(query) => {
                        Kind::InQuery { negated: matches!(expr, E::AllOp { .. }), query }
                    }
                    _ => Kind::Other,
                }
            }
            (E::Between { negated, .. }, _) => Kind::Between { negated: *negated },
            (E::Like { negated, .. }, _) => Kind::Like { negated: *negated, any_case: false },
            (E::ILike { negated, .. }, _) => Kind::Like { negated: *negated, any_case: true },
            (E::Case { operand, .. }, _) => Kind::Case { operand: operand.is_some() },
            (E::Exists { .. }, Some(query)) => Kind::Exists(query),
            (E::Function(function), None) => self.call(function, children),
            (E::Function(function), Some(query)) => {
                self.aggregate_depth -= usize::from(self.is_aggregate(function));
                Kind::Subquery(query)
            }
            (_, Some(query)) => Kind::Subquery(query),
            (E::Extract { field, .. }, _) => {
                keyword_call(&format!("extract {field}").to_lowercase(), children)
            }
            (E::Substring { .. }, _) => keyword_call("substr", children),
            (E::Trim { .. }, _) => keyword_call("trim", children),
            (E::Floor { .. }, _) => keyword_call("floor", children),
            (E::Ceil { .. }, _) => keyword_call("ceil", children),
            (E::Interval(_), _) => keyword_call("interval", children),
            (E::MatchAgainst { .. } | E::Wildcard(_), _) => {
                self.resolver.give_up(Unknown::Construct, span.clone())
            }
            (E::Lambda(_), _) => {
                self.lambda_parameters.pop();
                Kind::Other
            }
            _ => Kind::Other,
        }
    }

    fn column(&mut self, parts: &[&Ident], span: &Span) -> Kind {
        let resolver = &mut *self.resolver;
        let parts = parts.iter().map(|part| resolver.fold(part)).collect_vec();
        if self.lambda_parameters.iter().flatten().any(|parameter| resolver.same(parameter, &parts[0])) {
            return Kind::Other;
        }
        let outputs_first = matches!(
            (resolver.dialect, resolver.clause),
            (Dialect::MySql, Clause::Having) | (Dialect::Trino, Clause::OrderBy)
        );
        if let [name] = &parts[..]
            && outputs_first
            && self.aggregate_depth == 0
            && let Some(output) = resolver.find_output(resolver.block, name)
        {
            return Kind::Output(output);
        }
        resolver.find_column(&parts).unwrap_or_else(|| resolver.give_up(Unknown::Column, span.clone()))
    }

    /// In `t.tags[1]`, the parser does not set the column's name apart from what follows it.
    fn column_before_subscript(&mut self, root: &ast::Expr, chain: &[AccessExpr]) {
        let ast::Expr::Identifier(first) = root else { return };
        let rest = chain.iter().map_while(|access| match access {
            AccessExpr::Dot(ast::Expr::Identifier(name)) => Some(name),
            _ => None,
        });
        let parts = [first].into_iter().chain(rest).collect_vec();
        let span = covering(parts.iter().map(|part| self.resolver.words.at(part.span)));
        let (id, kind) = (self.id(root), self.column(&parts, &span));
        let column = &mut self.resolver.out.exprs[id.0];
        (column.kind, column.span) = (kind, span);
    }

    fn row(&mut self, name: &ast::ObjectName) -> Kind {
        match self.resolver.find_relation(&self.resolver.parts(name)) {
            Some(relation) => Kind::Row(relation),
            None => self.resolver.give_up(Unknown::Table, self.resolver.words.name(name)),
        }
    }

    fn name(&self, function: &ast::Function) -> String {
        self.resolver.parts(&function.name).pop().unwrap_or_default().to_lowercase()
    }

    fn is_aggregate(&self, function: &ast::Function) -> bool {
        let name = self.name(function);
        // SQLite's min and max of several arguments are plain functions.
        let scalar = matches!(name.as_str(), "min" | "max") && arguments(function).len() > 1;
        !scalar && AGGREGATES.split(' ').any(|aggregate| aggregate == name)
    }

    fn call(&mut self, function: &ast::Function, children: &mut Vec<ExprId>) -> Kind {
        let mut call =
            Call { name: self.name(function), aggregate: self.is_aggregate(function), ..Call::default() };
        for argument in arguments(function) {
            let (FunctionArg::Unnamed(arg)
            | FunctionArg::Named { arg, .. }
            | FunctionArg::ExprNamed { arg, .. }) = argument;
            match arg {
                FunctionArgExpr::Expr(expr) => call.arguments.push(self.id(expr)),
                FunctionArgExpr::QualifiedWildcard(name) => {
                    let span = self.resolver.words.with_next(&self.resolver.words.name(name), 2);
                    let kind = self.row(name);
                    children.push(self.resolver.add(kind, span, Vec::new()));
                    call.arguments.extend(children.last());
                }
                FunctionArgExpr::Wildcard | FunctionArgExpr::WildcardWithOptions(_) => {}
            }
        }
        call.distinct = matches!(&function.args, FunctionArguments::List(list)
            if list.duplicate_treatment == Some(DuplicateTreatment::Distinct));
        call.filter = function.filter.as_deref().map(|filter| self.id(filter));
        call.window = function.over.as_ref().map(|over| match over {
            WindowType::WindowSpec(spec) => self.window(spec),
            WindowType::NamedWindow(name) => self.resolver.window_named(name),
        });
        self.aggregate_depth -= usize::from(call.aggregate);
        self.resolver.current().aggregated |= call.aggregate && call.window.is_none();
        Kind::Call(Box::new(call))
    }

    fn window(&self, spec: &WindowSpec) -> Window {
        let mut window =
            spec.window_name.as_ref().map(|name| self.resolver.window_named(name)).unwrap_or_default();
        window.partition.extend(spec.partition_by.iter().map(|key| self.id(key)));
        window.order.extend(spec.order_by.iter().map(|key| sort(key, self.id(&key.expr))));
        window
    }
}

fn arguments(function: &ast::Function) -> &[FunctionArg] {
    match &function.args {
        FunctionArguments::List(list) => &list.args,
        FunctionArguments::None | FunctionArguments::Subquery(_) => &[],
    }
}

fn literal(value: &ast::Value) -> Kind {
    match value {
        ast::Value::Null => Kind::Null,
        ast::Value::Number(digits, _) => Kind::Number(digits.clone()),
        ast::Value::SingleQuotedString(text)
        | ast::Value::DoubleQuotedString(text)
        | ast::Value::EscapedStringLiteral(text)
        | ast::Value::NationalStringLiteral(text) => Kind::Text(text.clone()),
        _ => Kind::Other,
    }
}

fn operator(operator: &BinaryOperator) -> Kind {
    match operator {
        BinaryOperator::And => Kind::And,
        BinaryOperator::Or => Kind::Or,
        BinaryOperator::Eq => Kind::Compare(Comparison::Equal),
        BinaryOperator::NotEq => Kind::Compare(Comparison::NotEqual),
        BinaryOperator::Lt => Kind::Compare(Comparison::Less),
        BinaryOperator::LtEq => Kind::Compare(Comparison::LessOrEqual),
        BinaryOperator::Gt => Kind::Compare(Comparison::Greater),
        BinaryOperator::GtEq => Kind::Compare(Comparison::GreaterOrEqual),
        BinaryOperator::Plus => Kind::Arithmetic('+'),
        BinaryOperator::Minus => Kind::Arithmetic('-'),
        BinaryOperator::Multiply => Kind::Arithmetic('*'),
        BinaryOperator::Divide => Kind::Arithmetic('/'),
        BinaryOperator::Modulo => Kind::Arithmetic('%'),
        BinaryOperator::StringConcat => Kind::Concat,
        BinaryOperator::PGLikeMatch => Kind::Like { negated: false, any_case: false },
        BinaryOperator::PGILikeMatch => Kind::Like { negated: false, any_case: true },
        _ => Kind::Other,
    }
}
