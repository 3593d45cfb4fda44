//! SVG to PNG.

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{ImageHrefResolver, Options, Resolvers, Tree};

use crate::chart::ChartError;
use crate::chart::fonts::Fonts;
use crate::chart::theme::{HEIGHT, WIDTH};

pub fn png(svg: &str) -> Result<Vec<u8>, ChartError> {
    // By default, resvg reads any file that an image names.
    let image_href = ImageHrefResolver { resolve_string: Box::new(|_, _, _| None), ..Default::default() };
    let tree = Tree::from_str(svg, &Options::default(), &Resolvers { image_href, font: &Fonts })
        .map_err(ChartError::renderer)?;
    let mut pixmap = Pixmap::new(WIDTH as u32, HEIGHT as u32).ok_or(ChartError::OutOfMemory)?;
    pixmap.fill(Color::WHITE);
    resvg::render(&tree, Transform::identity(), &mut pixmap.as_mut());
    encode(&pixmap).map_err(ChartError::renderer)
}

/// The picture is opaque, so its premultiplied pixels are plain RGBA already.
fn encode(pixmap: &Pixmap) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixmap.data())?;
    writer.finish()?;
    Ok(bytes)
}
