//! plotly.js in QuickJS: a figure goes in and SVG comes out. It can reach no file or network.

use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Function, Module, Promise, Runtime};
use tokio_util::sync::CancellationToken;

use crate::chart::ChartError;
use crate::chart::fonts::{self, Weight};

pub const STACK_BYTES: usize = 2 << 20;

static PLOTLY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plotly.bytecode"));

/// The stand-in for a browser. Each module comes after those that it imports.
const BROWSER: [(&str, &str); 5] = [
    ("selectors.js", include_str!("js/selectors.js")),
    ("geometry.js", include_str!("js/geometry.js")),
    ("nodes.js", include_str!("js/nodes.js")),
    ("markup.js", include_str!("js/markup.js")),
    ("window.js", include_str!("js/window.js")),
];

pub struct Engine {
    context: Context,
}

impl Engine {
    /// Scripts are interrupted once `stop` is cancelled.
    pub fn start(memory_bytes: usize, stop: CancellationToken) -> Result<Self, ChartError> {
        let runtime = Runtime::new().map_err(ChartError::renderer)?;
        runtime.set_max_stack_size(STACK_BYTES);
        runtime.set_memory_limit(memory_bytes);
        // Loading makes little garbage, so collecting during it would only cost time.
        runtime.set_gc_threshold((memory_bytes / 2).min(16 << 20));
        runtime.set_interrupt_handler(Some(Box::new(move || stop.is_cancelled())));
        let context = Context::full(&runtime).map_err(ChartError::renderer)?;
        context.with(|context| load(&context).catch(&context).map_err(failure))?;
        Ok(Self { context })
    }

    pub fn svg(&self, figure: &str) -> Result<String, ChartError> {
        self.context.with(|context| {
            let draw = || {
                let draw_figure: Function = context.globals().get("drawFigure")?;
                draw_figure.call::<_, Promise>((figure,))?.finish()
            };
            draw().catch(&context).map_err(failure)
        })
    }
}

fn load(context: &Ctx) -> rquickjs::Result<()> {
    let text_width =
        |text: String, bold: bool| fonts::width(&text, if bold { Weight::Bold } else { Weight::Regular });
    context.globals().set("textWidth", Function::new(context.clone(), text_width))?;
    for (name, source) in BROWSER {
        Module::evaluate(context.clone(), name, source)?.finish::<()>()?;
    }
    // SAFETY: build.rs wrote these bytes with this same version of QuickJS, and they are static.
    let plotly = unsafe { Module::load(context.clone(), PLOTLY) }?;
    plotly.eval()?.1.finish()
}

fn failure(error: CaughtError) -> ChartError {
    tracing::debug!(%error, "plotly.js failed");
    let message = match &error {
        CaughtError::Exception(exception) => exception.message().unwrap_or_default(),
        // With no memory left for an error object, QuickJS throws null.
        CaughtError::Value(value) if value.is_null() => return ChartError::OutOfMemory,
        other => other.to_string(),
    };
    if message.contains("out of memory") { ChartError::OutOfMemory } else { ChartError::Renderer(message) }
}
