//! How differently a segment moved from the rest, and how far chance alone would move it.

use super::cell::Cell;

/// With fewer rows than this an average is too lopsided to test.
const MIN_ROWS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signal {
    /// Its share of a total.
    Amount,
    /// Its share of the volume. For a ratio, that is the mix.
    Base,
    /// Its average or its rate.
    Rate,
    /// Its rows ended.
    Stop,
}

#[derive(Clone, Copy, Debug)]
pub struct Contrast {
    pub difference: f64,
    /// The variance of `difference`, if rows came independently of each other.
    pub variance: f64,
    /// What a drift of 100% would add to `difference`.
    pub level: f64,
}

/// A segment and all else, in one period and then in the time before it.
#[derive(Clone, Copy)]
pub struct Sides {
    pub part: [Cell; 2],
    pub rest: [Cell; 2],
}

impl Contrast {
    pub fn score(self) -> f64 {
        self.difference / self.variance.sqrt()
    }
}

impl Sides {
    /// Sets the window `at` against the `span` before it.
    pub fn of(part: &[Cell], whole: &[Cell], at: usize, span: usize) -> Option<Self> {
        let pair =
            |cells: &[Cell]| Some([*cells.get(at)?, cells.get(at + 1..=at + span)?.iter().copied().sum()]);
        let (part, whole) = (pair(part)?, pair(whole)?);
        Some(Self { part, rest: [whole[0] - part[0], whole[1] - part[1]] })
    }

    pub fn contrast(self, signal: Signal) -> Option<Contrast> {
        let contrast = match signal {
            Signal::Amount => self.share(|cell| (cell.amount, cell.amount_squares)),
            Signal::Base => self.share(|cell| (cell.base, cell.base_squares)),
            Signal::Rate => self.rate(),
            Signal::Stop => None,
        };
        contrast.filter(|it| it.variance > 0.0 && it.score().is_finite())
    }

    fn share(self, of: fn(Cell) -> (f64, f64)) -> Option<Contrast> {
        // Costs may be stored below zero.
        let sign = of(self.part[1] + self.rest[1]).0.signum();
        let of = |cell: Cell| (sign * of(cell).0, of(cell).1);
        let [(part, part_squares), (rest, rest_squares)] = [self.part, self.rest].map(|[a, b]| of(a + b));
        let [now, then] = [0, 1].map(|side| of(self.part[side] + self.rest[side]).0);
        let share = part / (part + rest);
        let spread = ((1.0 - share).powi(2) * part_squares + share.powi(2) * rest_squares) / (part + rest);
        (now > 0.0 && then > 0.0 && part > 0.0 && rest > 0.0).then(|| Contrast {
            difference: of(self.part[0]).0 / now - of(self.part[1]).0 / then,
            variance: spread * (1.0 / now + 1.0 / then),
            level: share * (1.0 - share),
        })
    }

    fn rate(self) -> Option<Contrast> {
        let moved = |[now, then]: [Cell; 2]| {
            let both = now + then;
            let is_enough =
                now.rows.min(then.rows).min(both.amount.powi(2) / both.amount_squares) >= MIN_ROWS;
            let spread = both.spread()?;
            let variance = spread * (1.0 / now.base + 1.0 / then.base);
            is_enough.then_some((now.rate()? - then.rate()?, variance, both.rate()?))
        };
        let ((own, own_variance, level), (others, variance, their_level)) =
            (moved(self.part)?, moved(self.rest)?);
        // When every price rises by a tenth, the dear ones do not stand out.
        let scale = if level * their_level > 0.0 { level / their_level } else { 1.0 };
        Some(Contrast {
            difference: own - scale * others,
            variance: own_variance + scale * scale * variance,
            level,
        })
    }

    /// What the segment adds to the figure's change by `signal`, beyond moving as the rest did.
    pub fn excess(self, signal: Signal, is_ratio: bool) -> Option<f64> {
        let Self { part: [now, then], rest } = self;
        match signal {
            Signal::Rate if is_ratio => Some(self.rate()?.difference * now.base / (now + rest[0]).base),
            _ if is_ratio => {
                let lead = (now + then).rate()? - (rest[0] + rest[1]).rate()?;
                Some(self.contrast(Signal::Base)?.difference * lead)
            }
            _ => {
                let keeps_sign = rest[0].amount * rest[1].amount > 0.0;
                let growth =
                    if keeps_sign { rest[0].amount / rest[1].amount } else { rest[0].rows / rest[1].rows };
                Some(now.amount - then.amount * growth).filter(|excess| excess.is_finite())
            }
        }
    }
}
