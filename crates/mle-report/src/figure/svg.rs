//! A scene as SVG.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use ttf_parser::OutlineBuilder;

use super::font;
use super::geometry::Point;
use super::scene::{Paint, Scene, Shape, Text};
use crate::layout::prose::escape_xml;

pub(super) fn svg(scene: &Scene, id_prefix: &str) -> String {
    Svg { scene, id_prefix }.to_string()
}

struct Svg<'a> {
    scene: &'a Scene,
    id_prefix: &'a str,
}

impl fmt::Display for Svg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (width, height) = (self.scene.width.ceil(), self.scene.height.ceil());
        writeln!(
            f,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width}pt\" height=\"{height}pt\" viewBox=\"0 0 {width} {height}\" role=\"img\" \
             font-family=\"DejaVu Sans, Verdana, sans-serif\" stroke-linejoin=\"round\">"
        )?;
        writeln!(f, "<title>{}</title>", escape_xml(&self.scene.description))?;
        self.glyphs(f)?;
        writeln!(
            f,
            r##"<rect width="{width}" height="{height}" fill="#fff"/>"##
        )?;
        self.scene
            .shapes
            .iter()
            .try_for_each(|shape| self.shape(shape, f))?;
        writeln!(f, "</svg>")
    }
}

impl Svg<'_> {
    /// Defines the outline of each character that is used, once.
    fn glyphs(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut used = BTreeSet::new();
        for shape in &self.scene.shapes {
            if let Shape::Text(Text { text, .. }) = shape {
                used.extend(text.chars().filter(|&c| c != ' '));
            }
        }
        writeln!(f, "<defs>")?;
        for c in used {
            let mut outline = Outline(String::new());
            font::outline(c, &mut outline);
            writeln!(
                f,
                r#"<path id="{}{}" d="{}"/>"#,
                self.id_prefix,
                u32::from(c),
                outline.0
            )?;
        }
        writeln!(f, "</defs>")
    }

    fn shape(&self, shape: &Shape, f: &mut fmt::Formatter) -> fmt::Result {
        match shape {
            Shape::Line(points, stroke) => {
                let (points, paint) = (Points(points), Painted("stroke", stroke.paint));
                write!(
                    f,
                    r#"<polyline points="{points}" fill="none" {paint} stroke-width="{}""#,
                    stroke.width
                )?;
                if !stroke.dash.0.is_empty() {
                    let lengths: Vec<String> = stroke.dash.0.iter().map(f32::to_string).collect();
                    write!(f, r#" stroke-dasharray="{}""#, lengths.join(" "))?;
                }
                writeln!(f, "/>")
            }
            Shape::Polygon(points, paint) => writeln!(
                f,
                r#"<polygon points="{}" {}/>"#,
                Points(points),
                Painted("fill", *paint)
            ),
            Shape::Dots {
                centres,
                radius,
                paint,
            } => match centres.as_slice() {
                [] => Ok(()),
                [[x, y]] => writeln!(
                    f,
                    r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" {}/>"#,
                    Painted("fill", *paint)
                ),
                // Short lines with round ends are the briefest way to write many dots.
                _ => {
                    write!(f, r#"<path d=""#)?;
                    centres
                        .iter()
                        .try_for_each(|[x, y]| write!(f, "M{x:.1} {y:.1}h.01"))?;
                    let paint = Painted("stroke", *paint);
                    writeln!(
                        f,
                        r#"" fill="none" {paint} stroke-width="{:.2}" stroke-linecap="round"/>"#,
                        2.0 * radius
                    )
                }
            },
            Shape::Text(text) => self.text(text, f),
        }
    }

    fn text(
        &self,
        Text {
            text,
            origin: [x, y],
            size,
            paint,
            upright,
        }: &Text,
        f: &mut fmt::Formatter,
    ) -> fmt::Result {
        let turn = if *upright { " rotate(-90)" } else { "" };
        write!(
            f,
            r#"<g transform="translate({x:.2} {y:.2}){turn}" {}>"#,
            Painted("fill", *paint)
        )?;
        let mut visibility = "";
        if font::can_set(text) {
            let scale = font::scale(*size);
            write!(f, r#"<g transform="scale({scale:.7} -{scale:.7})">"#)?;
            for (c, x) in font::positions(text).filter(|&(c, _)| c != ' ') {
                write!(
                    f,
                    r##"<use xlink:href="#{}{}" x="{x}"/>"##,
                    self.id_prefix,
                    u32::from(c)
                )?;
            }
            write!(f, "</g>")?;
            visibility = r#" fill-opacity="0""#;
        }
        writeln!(
            f,
            r#"<text font-size="{size}"{visibility}>{}</text></g>"#,
            escape_xml(text)
        )
    }
}

struct Points<'a>(&'a [Point]);

impl fmt::Display for Points<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut separator = "";
        self.0.iter().try_for_each(|[x, y]| {
            write!(f, "{}{x:.2},{y:.2}", std::mem::replace(&mut separator, " "))
        })
    }
}

/// A `fill` or `stroke` attribute.
struct Painted(&'static str, Paint);

impl fmt::Display for Painted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(name, Paint { rgb, opacity }) = self;
        write!(f, r##"{name}="#{rgb:06x}""##)?;
        if *opacity < 1.0 {
            write!(f, r#" {name}-opacity="{opacity:.2}""#)
        } else {
            Ok(())
        }
    }
}

/// A glyph as path data.
struct Outline(String);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        let _ = write!(self.0, "M{x} {y}");
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let _ = write!(self.0, "L{x} {y}");
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let _ = write!(self.0, "Q{x1} {y1} {x} {y}");
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let _ = write!(self.0, "C{x1} {y1} {x2} {y2} {x} {y}");
    }

    fn close(&mut self) {
        self.0.push('Z');
    }
}
