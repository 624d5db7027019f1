//! A scene as PNG.

use tiny_skia::{Color, FillRule, LineJoin, PathBuilder, Pixmap, StrokeDash, Transform};
use ttf_parser::OutlineBuilder;

use super::geometry::Point;
use super::scene::{Paint, Scene, Shape, Text};
use super::{PlotError, font};

const POINTS_PER_INCH: f64 = 72.0;
const INCHES_PER_METRE: f64 = 1.0 / 0.0254;
const PIXELS_PER_POINT: f64 = 300.0 / POINTS_PER_INCH;
const MOST_PIXELS: f64 = 32e6;

pub(super) fn png(scene: &Scene) -> Result<Vec<u8>, PlotError> {
    let zoom = PIXELS_PER_POINT.min((MOST_PIXELS / (scene.width * scene.height)).sqrt());
    if zoom < 1.0 {
        return Err(PlotError::TooLarge);
    }
    let [width, height] = [scene.width, scene.height].map(|length| (length * zoom).ceil() as u32);
    let mut pixmap = Pixmap::new(width, height).ok_or(PlotError::TooLarge)?;
    pixmap.fill(Color::WHITE);
    let mut canvas = Canvas {
        pixmap,
        to_pixels: Transform::from_scale(zoom as f32, zoom as f32),
    };
    scene.shapes.iter().for_each(|shape| canvas.shape(shape));
    encode(&canvas.pixmap, zoom).map_err(|error| PlotError::Encoding(error.to_string()))
}

/// Records the resolution, so that a word processor shows the figure at its true size.
fn encode(pixmap: &Pixmap, zoom: f64) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    let per_metre = (zoom * POINTS_PER_INCH * INCHES_PER_METRE).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    // Every pixel is opaque, so premultiplied colours are the plain ones.
    writer.write_image_data(pixmap.data())?;
    writer.finish()?;
    Ok(bytes)
}

struct Canvas {
    pixmap: Pixmap,
    to_pixels: Transform,
}

impl Canvas {
    fn shape(&mut self, shape: &Shape) {
        match shape {
            Shape::Line(points, stroke) => {
                let Some(path) = path_through(points).finish() else {
                    return;
                };
                let pen = tiny_skia::Stroke {
                    width: stroke.width,
                    line_join: LineJoin::Round,
                    dash: StrokeDash::new(stroke.dash.0.to_vec(), 0.0),
                    ..Default::default()
                };
                self.pixmap
                    .stroke_path(&path, &brush(stroke.paint), &pen, self.to_pixels, None);
            }
            Shape::Polygon(points, paint) => {
                self.fill(path_through(points), *paint, self.to_pixels)
            }
            Shape::Dots {
                centres,
                radius,
                paint,
            } => {
                let mut path = PathBuilder::new();
                centres
                    .iter()
                    .for_each(|&[x, y]| path.push_circle(x as f32, y as f32, *radius as f32));
                self.fill(path, *paint, self.to_pixels);
            }
            Shape::Text(text) => self.text(text),
        }
    }

    fn text(&mut self, text: &Text) {
        let scale = font::scale(text.size) as f32;
        let to_pixels = self
            .to_pixels
            .pre_translate(text.origin[0] as f32, text.origin[1] as f32)
            .pre_rotate(if text.upright { -90.0 } else { 0.0 })
            .pre_scale(scale, -scale);
        for (c, x) in font::positions(&text.text) {
            let mut outline = Outline(PathBuilder::new());
            font::outline(c, &mut outline);
            self.fill(
                outline.0,
                text.paint,
                to_pixels.pre_translate(x as f32, 0.0),
            );
        }
    }

    fn fill(&mut self, path: PathBuilder, paint: Paint, to_pixels: Transform) {
        if let Some(path) = path.finish() {
            self.pixmap
                .fill_path(&path, &brush(paint), FillRule::Winding, to_pixels, None);
        }
    }
}

fn path_through(points: &[Point]) -> PathBuilder {
    let mut path = PathBuilder::new();
    for &[x, y] in points {
        if path.is_empty() {
            path.move_to(x as f32, y as f32)
        } else {
            path.line_to(x as f32, y as f32)
        }
    }
    path
}

fn brush(paint: Paint) -> tiny_skia::Paint<'static> {
    let [_, red, green, blue] = paint.rgb.to_be_bytes();
    let mut brush = tiny_skia::Paint::default();
    brush.set_color_rgba8(red, green, blue, (paint.opacity * 255.0).round() as u8);
    brush
}

/// A glyph as a path.
struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
