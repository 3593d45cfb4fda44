//! A decoded PNG, and what tests ask about its pixels.

use std::io::Cursor;
use std::ops::Range;

use itertools::Itertools;

pub const WIDTH: usize = 1200;
pub const HEIGHT: usize = 700;

pub struct Picture(Vec<[u8; 3]>);

impl Picture {
    pub fn decode(png: &[u8]) -> Self {
        let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        assert_eq!((frame.width as usize, frame.height as usize), (WIDTH, HEIGHT));
        Self(bytes.chunks(frame.color_type.samples()).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect())
    }

    /// How many pixels of an area are not white.
    pub fn ink(&self, columns: Range<usize>, rows: Range<usize>) -> usize {
        let row =
            |row: usize| self.0[row * WIDTH..][columns.clone()].iter().filter(|pixel| pixel[0] < 250).count();
        rows.map(row).sum()
    }

    /// Anything cut off by an edge leaves ink beside it.
    pub fn touches_an_edge(&self) -> bool {
        let edges = [
            (0..4, 0..HEIGHT),
            (WIDTH - 4..WIDTH, 0..HEIGHT),
            (0..WIDTH, 0..4),
            (0..WIDTH, HEIGHT - 4..HEIGHT),
        ];
        edges.into_iter().any(|(columns, rows)| self.ink(columns, rows) > 0)
    }

    /// The share of 10-pixel squares whose mean colour differs by more than an eighth in some channel.
    pub fn difference(&self, other: &Self) -> f64 {
        let mut sums = vec![[0_i32; 3]; WIDTH * HEIGHT / 100];
        for (index, (one, other)) in self.0.iter().zip(&other.0).enumerate() {
            let square = &mut sums[index / WIDTH / 10 * (WIDTH / 10) + index % WIDTH / 10];
            for channel in 0..3 {
                square[channel] += i32::from(one[channel]) - i32::from(other[channel]);
            }
        }
        sums.iter().filter(|square| square.iter().any(|sum| sum.abs() > 32 * 100)).count() as f64
            / sums.len() as f64
    }

    /// A PNG of the 256 commonest colours, which is a fifth of the size.
    pub fn small_png(&self) -> Vec<u8> {
        let counts = self.0.iter().counts();
        let by_use = counts.iter().sorted_by_key(|(color, count)| (std::cmp::Reverse(**count), **color));
        let palette = by_use.map(|(color, _)| **color).take(256).collect_vec();
        let nearest = |color: &[u8; 3]| {
            let distance = |other: &[u8; 3]| {
                (0..3).map(|channel| u32::from(color[channel].abs_diff(other[channel])).pow(2)).sum::<u32>()
            };
            palette.iter().position_min_by_key(distance).unwrap() as u8
        };
        let indexes: std::collections::HashMap<_, _> =
            counts.keys().map(|color| (*color, nearest(color))).collect();

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, HEIGHT as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.concat());
        encoder.set_compression(png::Compression::High);
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(&self.0.iter().map(|color| indexes[color]).collect_vec()).unwrap();
        writer.finish().unwrap();
        bytes
    }
}
