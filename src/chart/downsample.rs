//! Picks the points worth drawing when there are more than the picture can show.

use std::collections::HashSet;

use itertools::Itertools;

use super::axis::extent;

/// A line is cut into this many strips, each about two pixels wide.
pub const STRIPS: f64 = 600.0;
pub const MAX_MARKERS: usize = 2000;
/// A scatter plot is cut into this many cells each way, and none that holds a point is left empty.
const CELLS: f64 = 24.0;

/// Keeps the ends of a line, and its lowest and highest point in each strip, so that no spike is lost.
pub fn line<T: Copy>(points: &[T], strip_width: f64, place: impl Fn(&T) -> [f64; 2]) -> Vec<T> {
    let strips = (0..points.len()).chunk_by(|&index| (place(&points[index])[0] / strip_width).floor());
    let extremes = strips.into_iter().flat_map(|(_, strip)| {
        let by_height =
            strip.minmax_by(|&one, &other| place(&points[one])[1].total_cmp(&place(&points[other])[1]));
        by_height.into_option().into_iter().flat_map(<[usize; 2]>::from)
    });
    let kept = extremes.chain([0, points.len().saturating_sub(1)]).sorted().dedup();
    kept.filter_map(|index| points.get(index).copied()).collect()
}

/// The indexes of an even sample, which keeps the density, and of the outliers that it would miss.
pub fn markers(points: &[[f64; 2]]) -> Vec<usize> {
    if points.len() <= MAX_MARKERS {
        return (0..points.len()).collect();
    }
    let extents = [0, 1].map(|axis| extent(points.iter().map(|point| point[axis])));
    let cell = |index: usize| {
        [0, 1].map(|axis| {
            let [low, high] = extents[axis];
            ((points[index][axis] - low) / (high - low) * CELLS) as u8
        })
    };
    // A fixed seed gives the same picture each time. Taking every nth row could fall in step with the data.
    let mut kept = fastrand::Rng::with_seed(0).choose_multiple(0..points.len(), MAX_MARKERS);
    let mut filled: HashSet<[u8; 2]> = kept.iter().map(|&index| cell(index)).collect();
    kept.extend((0..points.len()).filter(|&index| filled.insert(cell(index))));
    kept.sort_unstable();
    kept
}

/// Says on the picture that [`markers`] left points out.
pub fn remark(drawn: usize, all: usize) -> String {
    crate::say!("chart-sampled", drawn = drawn, all = all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_and_an_outlier_survive() {
        let mut points: Vec<[f64; 2]> = (0..50_000).map(|x| [f64::from(x), f64::from(x % 7)]).collect();
        points[31_337][1] = 900.0;
        let kept = line(&points, 50_000.0 / STRIPS, |point| *point);
        assert!(kept.len() <= 1202 && kept.contains(&[31_337.0, 900.0]));
        let kept = markers(&points);
        assert!(kept.len() < 2100 && kept.contains(&31_337));
    }
}
