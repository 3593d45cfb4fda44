//! Reads a figure's SQL as a total, or as one total divided by another. Only those have contributors.

use crate::domain::{ColumnType, Meaning, among};
use crate::sql::resolve::{BlockId, Call, ExprId, Kind, Resolved};

/// These change a figure only where it is missing, or by rounding.
const WRAPPERS: &str = "nullif coalesce ifnull nvl round";

/// What each row adds to an aggregate.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub block: BlockId,
    pub factor: f64,
    pub row: String,
    /// Whether different values of `row` are counted, and not summed.
    pub is_distinct: bool,
    /// The name and the SQL of a whole number that multiplies each row's amount.
    pub quantity: Option<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub amount: Vec<Term>,
    /// Empty for a total.
    pub base: Vec<Term>,
}

enum Operand {
    Constant(f64),
    Figure(Formula),
}

pub struct FormulaReader<'a> {
    pub query: &'a Resolved<'a>,
    /// An expression's SQL, fit to stand in a query with more tables.
    pub text: &'a dyn Fn(ExprId) -> String,
}

impl Formula {
    pub fn is_ratio(&self) -> bool {
        !self.base.is_empty()
    }

    pub fn counts_distinct(&self) -> bool {
        self.amount.iter().chain(&self.base).any(|term| term.is_distinct)
    }

    fn times(mut self, factor: f64) -> Self {
        self.amount.iter_mut().for_each(|term| term.factor *= factor);
        self
    }
}

impl FormulaReader<'_> {
    pub fn read(&self, figure: ExprId) -> Option<Formula> {
        let Operand::Figure(formula) = self.operand(figure)? else { return None };
        let is_plain = |terms: &[Term]| terms.len() == 1 || terms.iter().all(|term| !term.is_distinct);
        (is_plain(&formula.amount) && is_plain(&formula.base)).then_some(formula)
    }

    fn operand(&self, expr: ExprId) -> Option<Operand> {
        let (kind, children) = (&self.query[expr].kind, &self.query[expr].children[..]);
        match (kind, children) {
            (Kind::Number(digits), _) => digits.parse().ok().map(Operand::Constant),
            (Kind::Cast(_), [inner]) => self.operand(*inner),
            (Kind::Negate, [inner]) => combine('*', Operand::Constant(-1.0), self.operand(*inner)?),
            (Kind::Arithmetic(sign), [left, right]) => {
                combine(*sign, self.operand(*left)?, self.operand(*right)?)
            }
            // This is how a division by zero is kept off.
            (Kind::Case { operand: false }, [_, _] | [_, _, _]) => {
                let mut results = children[1..].iter().filter_map(|it| self.operand(*it));
                results.rfind(|it| matches!(it, Operand::Figure(_)))
            }
            (Kind::Call(call), _) if call.window.is_some() => None,
            (Kind::Call(call), _) if call.aggregate => match side_by_side(self.query, expr) {
                Some(own) => self.operand(own),
                None => self.aggregate(self.query[expr].block, call).map(Operand::Figure),
            },
            (Kind::Call(call), _) => match (call.name.as_str(), &call.arguments[..]) {
                ("safe_divide" | "div0" | "try_divide", [left, right]) => {
                    combine('/', self.operand(*left)?, self.operand(*right)?)
                }
                (name, [first, ..]) if among(WRAPPERS, name) => self.operand(*first),
                _ => None,
            },
            _ => None,
        }
    }

    fn aggregate(&self, block: BlockId, call: &Call) -> Option<Formula> {
        let term = |row: String| {
            let row = match call.filter {
                Some(filter) => format!("CASE WHEN {} THEN {row} END", (self.text)(filter)),
                None => row,
            };
            vec![Term { block, factor: 1.0, row, is_distinct: call.distinct, quantity: None }]
        };
        let when = |condition: String| term(format!("CASE WHEN {condition} THEN 1 END"));
        let present = |value| when(format!("({}) IS NOT NULL", (self.text)(value)));
        let (amount, base) = match (call.name.as_str(), &call.arguments[..], call.distinct) {
            ("count", [], false) => (term("1".into()), Vec::new()),
            ("count", [value], false) => (present(*value), Vec::new()),
            ("count", [value], true) => (term((self.text)(*value)), Vec::new()),
            ("countif" | "count_if", [condition], false) => (when((self.text)(*condition)), Vec::new()),
            ("sum" | "total", [value], false) => {
                let mut terms = term((self.text)(*value));
                terms[0].quantity = self.quantity(*value).filter(|_| call.filter.is_none());
                (terms, Vec::new())
            }
            ("avg", [value], false) => (term((self.text)(*value)), present(*value)),
            _ => return None,
        };
        Some(Formula { amount, base })
    }

    /// The whole number in `quantity * price`, from which something may be taken off.
    fn quantity(&self, amount: ExprId) -> Option<(String, String)> {
        let column = |expr: ExprId| match &self.query[expr].kind {
            Kind::Column(fields) => Some(self.query.definition(*fields.first()?)?.1),
            _ => None,
        };
        match (&self.query[amount].kind, &self.query[amount].children[..]) {
            (Kind::Arithmetic('*'), &[left, right]) => match (column(left), column(right)) {
                (Some(one), Some(other)) if one.kind != other.kind => {
                    let whole = [(one, left), (other, right)].into_iter().find(|it| {
                        it.0.kind == ColumnType::Integer && Meaning::by_name(&it.0.name).is_none()
                    });
                    whole.map(|(column, expr)| (column.name.clone(), (self.text)(expr)))
                }
                _ => self.quantity(left),
            },
            (Kind::Arithmetic('-' | '/'), &[left, _]) => self.quantity(left),
            _ => None,
        }
    }
}

fn combine(sign: char, left: Operand, right: Operand) -> Option<Operand> {
    use Operand::{Constant, Figure};
    let signed = |formula: Formula| formula.times(if sign == '-' { -1.0 } else { 1.0 });
    Some(match (sign, left, right) {
        ('*', Constant(one), Constant(other)) => Constant(one * other),
        ('*', Constant(factor), Figure(figure)) | ('*', Figure(figure), Constant(factor)) => {
            Figure(figure.times(factor))
        }
        ('/', Figure(figure), Constant(divisor)) if divisor != 0.0 => Figure(figure.times(1.0 / divisor)),
        ('/', Figure(above), Figure(below)) if !above.is_ratio() && !below.is_ratio() => {
            Figure(Formula { amount: above.amount, base: below.amount })
        }
        ('+' | '-', Figure(one), Figure(other)) if !one.is_ratio() && !other.is_ratio() => {
            Figure(Formula { amount: [one.amount, signed(other).amount].concat(), base: Vec::new() })
        }
        ('+' | '-', Constant(whole), Figure(ratio)) if ratio.is_ratio() => {
            let whole = Formula { amount: ratio.base.clone(), base: Vec::new() }.times(whole);
            let Formula { amount, base } = signed(ratio);
            Figure(Formula { amount: [whole.amount, amount].concat(), base })
        }
        _ => return None,
    })
}

/// If `expr` is the `MAX` of a union's column in which one arm alone has an aggregate, that arm's expression.
/// That is how figures from several tables are set side by side.
pub fn side_by_side(query: &Resolved, expr: ExprId) -> Option<ExprId> {
    let Kind::Call(call) = &query[expr].kind else { return None };
    let Kind::Column(fields) = &query[*call.arguments.first().filter(|_| call.name == "max")?].kind else {
        return None;
    };
    let Kind::Either(arms) = &query[query.behind(*fields.first()?)?].kind else { return None };
    let mut filled =
        arms.iter().copied().filter(|arm| descendants(query, *arm).any(|it| is_aggregate(query, it)));
    filled.next().filter(|_| filled.next().is_none())
}

pub fn is_aggregate(query: &Resolved, expr: ExprId) -> bool {
    matches!(&query[expr].kind, Kind::Call(call) if call.aggregate)
}

/// `expr`, and all that it holds outside subqueries.
pub fn descendants<'a>(query: &'a Resolved, expr: ExprId) -> impl Iterator<Item = ExprId> + 'a {
    let mut pending = vec![expr];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(&query[next].children);
        Some(next)
    })
}
