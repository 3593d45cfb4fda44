//! Draws a test chart with the configured renderer.

use std::sync::Arc;

use serde_json::json;

use super::Check;
use crate::chart::{Charts, RendererKind};
use crate::config::Config;
use crate::domain::Table;

const NAME: &str = "chart";

pub async fn examine(config: &Config) -> Vec<Check> {
    let settings = config.settings.charts.clone();
    let (renderer, remedy) = match settings.renderer {
        RendererKind::Builtin => (
            "The built-in renderer",
            "Raise charts.timeout_seconds or charts.memory_megabytes in tally.toml.",
        ),
        RendererKind::Kaleido => (
            "Kaleido",
            "Point charts.kaleido at Kaleido 0.2.1's program, or remove charts.renderer to use the built-in one.",
        ),
    };
    let rows = [("North", 3.0), ("South", 2.0)].map(|(region, orders)| vec![region.into(), orders.into()]);
    let table = Arc::new(Table::from_rows(&["region", "orders"], rows.into()));
    let (spec, today) =
        (json!({"type": "bar", "x": "region", "y": "orders"}), config.clock.now().date_naive());
    vec![match Charts::new(settings).draw(&spec, table, "A test chart", today).await {
        Ok(_) => Check::ok(NAME, format!("{renderer} drew a test chart.")),
        Err(error) => Check::failed(NAME, error, remedy),
    }]
}
