//! PostGIS sends a shape as extended well-known binary, in hex. This writes it as well-known text.

use itertools::Itertools;

const KINDS: [&str; 7] =
    ["POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"];
/// The length in hex of a point, which is the smallest shape.
const SHORTEST: usize = 42;
const MAX_DEPTH: usize = 4;

/// `None` unless all of `hex` is one shape.
pub fn as_text(hex: &str) -> Option<String> {
    let mut reader = Reader { rest: Some(hex).filter(|hex| hex.len() >= SHORTEST && hex.starts_with("01"))? };
    let (kind, body) = reader.shape(0)?;
    reader.rest.is_empty().then(|| format!("{kind}{body}"))
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    /// Reads a little-endian number.
    fn number(&mut self, bytes: usize) -> Option<u64> {
        let (digits, rest) = self.rest.split_at_checked(2 * bytes)?;
        self.rest = rest;
        Some(u64::from_str_radix(digits, 16).ok()?.swap_bytes() >> (64 - 8 * bytes))
    }

    fn shape(&mut self, depth: usize) -> Option<(&'static str, String)> {
        self.number(1).filter(|order| *order == 1 && depth < MAX_DEPTH)?;
        let header = self.number(4)?;
        let [has_z, has_m, has_srid] = [31, 30, 29].map(|bit| (header >> bit) & 1 == 1);
        if has_srid {
            self.number(4)?;
        }
        let axes = 2 + usize::from(has_z) + usize::from(has_m);
        let kind = *KINDS.get((header as usize & 0x1fff_ffff).checked_sub(1)?)?;
        let body = match kind {
            "POINT" => format!("({})", self.point(axes)?),
            "LINESTRING" => self.list(|it| it.point(axes))?,
            "POLYGON" => self.list(|it| it.list(|it| it.point(axes)))?,
            "GEOMETRYCOLLECTION" => {
                self.list(|it| it.shape(depth + 1).map(|(kind, body)| format!("{kind}{body}")))?
            }
            _ => self.list(|it| Some(it.shape(depth + 1)?.1))?,
        };
        Some((kind, body))
    }

    fn point(&mut self, axes: usize) -> Option<String> {
        let coordinates: Option<Vec<_>> = (0..axes).map(|_| self.number(8).map(f64::from_bits)).collect();
        Some(coordinates?.iter().join(" "))
    }

    fn list(&mut self, item: impl Fn(&mut Self) -> Option<String>) -> Option<String> {
        let items: Option<Vec<_>> = (0..self.number(4)?).map(|_| item(self)).collect();
        Some(format!("({})", items?.join(", ")))
    }
}
