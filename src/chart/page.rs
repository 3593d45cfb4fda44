//! Lays a chart out: title, remarks, legend and panels.
//!
//! Every margin comes from font metrics. Left to find them itself, plotly.js draws the chart several times.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::axis::Axis;
use super::kind_in_words;
use super::text::{self, Type, markup};
use super::theme::{self, EDGE, HEADING, HEIGHT, LABEL, LONG_TITLE, REMARK, SMALL, TITLE, WIDTH};
use crate::domain::Table;
use crate::domain::heading::in_words;
use crate::say;

const INNER_WIDTH: f64 = WIDTH - 2.0 * EDGE;
const TOP: f64 = 30.0;
const BOTTOM: f64 = HEIGHT - 24.0;
const GAP: f64 = 22.0;
const LEADING: f64 = 10.0;
const HEADING_HEIGHT: f64 = 42.0;
/// What Plotly adds to a legend entry's text: its symbol and the gaps round it.
pub const LEGEND_SYMBOL: f64 = 46.0;
const LEGEND_WIDTH: f64 = INNER_WIDTH - 120.0;

pub struct Page {
    pub title: String,
    is_cut: bool,
    remarks: Vec<String>,
    legend: Vec<String>,
    /// The width kept free on the right, for a colour bar or a pie's legend.
    pub side: f64,
    /// The caption under the horizontal axes.
    pub footer: String,
}

#[derive(Default)]
pub struct Panel {
    pub heading: String,
    /// The horizontal and the vertical axis. A pie or a treemap has none.
    pub axes: Option<[Axis; 2]>,
    pub traces: Vec<Json>,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

impl Page {
    pub fn new(title: &str, table: &Table) -> Self {
        let (remarks, legend, side, footer) = Default::default();
        let mut page =
            Self { title: text::subject(title), is_cut: table.truncated, remarks, legend, side, footer };
        let shown = table.rows.len() as u64;
        match table.total_rows.filter(|total| *total > shown) {
            Some(total) => {
                page.remark(say!("chart-covers", shown = shown, rows = say!("rows", count = total)))
            }
            None if table.truncated => {
                page.remark(say!("chart-covers-some", rows = say!("rows", count = shown)))
            }
            None => {}
        }
        page
    }

    /// Adds a sentence under the title, on what the picture leaves out or must not be taken for.
    pub fn remark(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !self.remarks.contains(&sentence) {
            self.remarks.push(sentence);
        }
    }

    /// Remarks that percentages cover only the rows shown, if the result was cut.
    pub fn qualify_shares(&mut self) {
        if self.is_cut {
            self.remark(say!("chart-shares-of-shown"));
        }
    }

    pub fn remark_unfinished(&mut self, period: &str) {
        self.remark(say!("chart-unfinished", period = period));
    }

    /// Makes room for a legend under the title, and returns the names as they fit in it.
    pub fn add_legend(&mut self, names: &[String]) -> Vec<String> {
        let columns = if row_width(names) <= LEGEND_WIDTH { 1 } else { names.len().div_ceil(2).clamp(2, 4) };
        let room = LEGEND_WIDTH / columns as f64 - LEGEND_SYMBOL;
        self.legend = names.iter().map(|name| REMARK.shorten(name, room)).collect();
        self.legend.iter().map(|name| markup(name)).collect()
    }

    /// The alt text: the kind of chart, its title, what it shows, and the remarks.
    pub fn describe(&self, kind: &str, content: &str) -> String {
        let opening = say!(
            "chart-alt",
            kind = in_words(&kind_in_words(kind)),
            title = self.title.trim_end_matches(['.', '?'])
        );
        [opening.as_str(), content].into_iter().chain(self.remarks.iter().map(String::as_str)).join(" ")
    }

    fn fitted_title(&self) -> (Type, String) {
        let style = if TITLE.width(&self.title) <= INNER_WIDTH { TITLE } else { LONG_TITLE };
        (style, style.wrap(&self.title, INNER_WIDTH, 2))
    }

    fn fitted_remarks(&self) -> String {
        REMARK.wrap(&self.remarks.join(" "), INNER_WIDTH, 5)
    }

    fn legend_top(&self) -> f64 {
        let (style, title) = self.fitted_title();
        TOP + style.height(&title) + spaced(&self.fitted_remarks())
    }

    /// Where the panels may start.
    pub fn top(&self) -> f64 {
        // Plotly lines entries up in equal columns once they need a second row.
        let rows = match self.legend.len() {
            0 => 0,
            _ if row_width(&self.legend) <= LEGEND_WIDTH => 1,
            entries => entries
                .div_ceil((LEGEND_WIDTH / (REMARK.widest(&self.legend) + LEGEND_SYMBOL)).max(1.0) as usize),
        };
        self.legend_top() + rows as f64 * (REMARK.line_height() + 5.0) + GAP
    }

    fn bottom(&self) -> f64 {
        BOTTOM - spaced(&self.footer)
    }

    /// The room for each of `count` headed panels, labels included.
    pub fn room(&self, count: usize, columns: usize) -> Size {
        let rows = count.div_ceil(columns) as f64;
        Size {
            width: (INNER_WIDTH - self.side + 2.0 * GAP) / columns as f64 - 2.0 * GAP,
            height: (self.bottom() - self.top() + GAP) / rows - GAP - HEADING_HEIGHT,
        }
    }

    /// The part of a layout that every chart shares.
    pub fn layout(&self) -> Json {
        let (style, title) = self.fitted_title();
        let (thousands, fraction) = crate::locale::separators();
        let mut layout = json!({
            "separators": format!("{fraction}{thousands}"),
            "width": WIDTH,
            "height": HEIGHT,
            "font": {"family": theme::FAMILY, "size": SMALL.size, "color": theme::INK},
            "colorway": theme::PALETTE,
            "paper_bgcolor": theme::WHITE,
            "plot_bgcolor": theme::WHITE,
            "title": {
                "text": markup(&title),
                "font": theme::font(style, theme::INK),
                "x": EDGE / WIDTH,
                "xanchor": "left",
                "y": 1.0 - (TOP + style.size * 0.9) / HEIGHT,
                "yanchor": "bottom",
            },
            "showlegend": !self.legend.is_empty(),
            "legend": {"orientation": "h", "traceorder": "normal", "font": theme::font(REMARK, theme::INK)},
        });
        if !self.remarks.is_empty() {
            layout["title"]["subtitle"] =
                json!({"text": markup(&self.fitted_remarks()), "font": theme::font(REMARK, theme::MUTED)});
        }
        layout
    }

    /// The whole figure, with its panels in a grid.
    pub fn figure(&self, panels: Vec<Panel>, columns: usize) -> Json {
        let grid = Grid::new(self, &panels, columns);
        let mut layout = self.layout();
        layout["margin"] = json!({
            "l": grid.left, "r": WIDTH - grid.right, "t": grid.top, "b": HEIGHT - grid.bottom, "autoexpand": false,
        });
        layout["legend"]["x"] = grid.across(EDGE - 8.0).into();
        layout["legend"]["y"] = grid.up(self.legend_top() + 2.0).into();
        layout["legend"]["xanchor"] = "left".into();
        layout["legend"]["yanchor"] = "top".into();

        let mut data = Vec::new();
        let mut annotations = Vec::new();
        for (index, Panel { heading, axes, mut traces }) in panels.into_iter().enumerate() {
            let (left, top) = grid.corner(index);
            let across = [left, left + grid.panel.width].map(|x| grid.across(x).clamp(0.0, 1.0));
            let up = [top + grid.panel.height, top].map(|y| grid.up(y).clamp(0.0, 1.0));
            let suffix = if index == 0 { String::new() } else { (index + 1).to_string() };
            if !heading.is_empty() {
                // Over one column of upright marks, the heading sits left, to name the value axis.
                let has_scale = axes.as_ref().is_some_and(|[_, vertical]| vertical.has_grid);
                let x = if columns == 1 && has_scale { EDGE } else { left };
                let heading = HEADING.shorten(&heading, grid.panel.width);
                annotations.push(grid.annotation(&heading, HEADING, x, top - HEADING_HEIGHT, "left"));
            }
            for trace in &mut traces {
                if axes.is_some() {
                    trace["xaxis"] = format!("x{suffix}").into();
                    trace["yaxis"] = format!("y{suffix}").into();
                } else {
                    trace["domain"] = json!({"x": across, "y": up});
                }
            }
            for (axis, (own, other, domain)) in
                axes.iter().flatten().zip([("x", "y", across), ("y", "x", up)])
            {
                let mut axis = axis.to_json();
                axis["domain"] = json!(domain);
                axis["anchor"] = format!("{other}{suffix}").into();
                layout[format!("{own}axis{suffix}")] = axis;
            }
            data.append(&mut traces);
        }
        if !self.footer.is_empty() {
            let footer = REMARK.shorten(&self.footer, grid.right - grid.left);
            annotations.push(grid.annotation(
                &footer,
                REMARK,
                (grid.left + grid.right) / 2.0,
                self.bottom() + LEADING,
                "center",
            ));
        }
        layout["annotations"] = annotations.into();
        json!({"data": data, "layout": layout})
    }
}

/// The height of small print, with the space that sets it apart.
fn spaced(text: &str) -> f64 {
    if text.is_empty() { 0.0 } else { REMARK.height(text) + LEADING }
}

fn row_width(names: &[String]) -> f64 {
    names.iter().map(|name| REMARK.width(name) + LEGEND_SYMBOL).sum()
}

/// The panels' places, in pixels from the top left.
struct Grid {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    columns: usize,
    panel: Size,
    gap: Size,
}

impl Grid {
    fn new(page: &Page, panels: &[Panel], columns: usize) -> Self {
        let rows = panels.len().div_ceil(columns);
        let most = |included: &dyn Fn(usize) -> bool, need: &dyn Fn(&[Axis; 2]) -> f64| {
            let axes = panels.iter().enumerate().filter(|(index, _)| included(*index));
            axes.filter_map(|(_, panel)| panel.axes.as_ref()).map(need).fold(0.0, f64::max)
        };
        let rough_width = page.room(panels.len(), columns).width * 0.8;
        let before = |[x, y]: &[Axis; 2]| y.breadth().max(x.overhang(rough_width)[0]);
        let after = most(&|_| true, &|[x, _]| x.overhang(rough_width)[1]);
        let below = |[x, _]: &[Axis; 2]| x.depth();
        let heading = if panels.iter().any(|panel| !panel.heading.is_empty()) { HEADING_HEIGHT } else { 0.0 };

        let left = (EDGE + most(&|index| index % columns == 0, &before)).ceil();
        let right = (WIDTH - EDGE - page.side - after).floor();
        let top = (page.top() + heading).ceil();
        let bottom = (page.bottom() - most(&|index| index / columns == rows - 1, &below).max(10.0)).floor();
        let gap = Size {
            width: GAP + after.max(GAP) + most(&|index| index % columns > 0, &before),
            height: GAP + heading + most(&|index| index / columns < rows - 1, &below),
        };
        let panel = Size {
            width: ((right - left + gap.width) / columns as f64 - gap.width).max(GAP),
            height: ((bottom - top + gap.height) / rows as f64 - gap.height).max(GAP),
        };
        Self { left, right, top, bottom, columns, panel, gap }
    }

    fn corner(&self, index: usize) -> (f64, f64) {
        (
            self.left + (index % self.columns) as f64 * (self.panel.width + self.gap.width),
            self.top + (index / self.columns) as f64 * (self.panel.height + self.gap.height),
        )
    }

    /// Plotly's paper coordinates run from 0 to 1 inside the margins.
    fn across(&self, x: f64) -> f64 {
        (x - self.left) / (self.right - self.left)
    }

    fn up(&self, y: f64) -> f64 {
        (self.bottom - y) / (self.bottom - self.top)
    }

    fn annotation(&self, text: &str, style: Type, x: f64, top: f64, anchor: &str) -> Json {
        json!({
            "text": markup(text), "font": theme::font(style, theme::MUTED), "showarrow": false, "borderpad": 0,
            "xref": "paper", "x": self.across(x), "xanchor": anchor,
            "yref": "paper", "y": self.up(top), "yanchor": "top",
        })
    }
}

impl Size {
    /// The room that is left after a panel's usual tick labels.
    pub fn inside_labels(self) -> Self {
        Self { width: self.width - 4.0 * LABEL.size, height: self.height - LABEL.line_height() }
    }
}
