//! A scene as PDF, with the letters that it uses embedded as a font.

use std::collections::BTreeMap;

use pdf_writer::types::{
    CidFontType, FontFlags, LineCapStyle, LineJoinStyle, SystemInfo, UnicodeCmap,
};
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use subsetter::GlyphRemapper;

use super::geometry::Point;
use super::scene::{Paint, Scene, Shape, Text};
use super::{PDF_BEGINNING, PlotError, font};

const FONT: Name<'static> = Name(b"F");
/// The prefix says that the font is a subset.
const FONT_NAME: Name<'static> = Name(b"MLEFIG+DejaVuSans");
const ENCODING: SystemInfo<'static> = SystemInfo {
    registry: Str(b"Adobe"),
    ordering: Str(b"Identity"),
    supplement: 0,
};
/// A font's measures are given for type of this size.
const FONT_UNIT: f64 = 1000.0;

pub(super) fn pdf(scene: &Scene) -> Result<Vec<u8>, PlotError> {
    let mut canvas = Canvas {
        content: Content::new(),
        glyphs: GlyphRemapper::new(),
        letters: BTreeMap::new(),
        opacities: Vec::new(),
    };
    let (width, height) = (scene.width as f32, scene.height as f32);
    // A scene runs downwards from the top, and a page upwards.
    (canvas.content.transform([1.0, 0.0, 0.0, -1.0, 0.0, height]))
        .set_line_join(LineJoinStyle::RoundJoin);
    scene.shapes.iter().for_each(|shape| canvas.shape(shape));

    let (mut file, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, pages, page, content, info] = [(); 5].map(|()| next.bump());
    file.set_binary_marker(PDF_BEGINNING.last_chunk().expect("it ends in the marker"));
    let font = canvas.embed_font(&mut file, &mut next)?;
    file.catalog(catalog).pages(pages);
    file.pages(pages).kids([page]).count(1);
    file.document_info(info).title(TextStr(&scene.description));
    let states = Vec::from_iter(canvas.opacities.iter().map(|&percent| {
        let (state, alpha) = (next.bump(), f32::from(percent) / 100.0);
        file.ext_graphics(state)
            .stroking_alpha(alpha)
            .non_stroking_alpha(alpha);
        (opacity_name(percent), state)
    }));
    let mut sheet = file.page(page);
    sheet
        .parent(pages)
        .media_box(Rect::new(0.0, 0.0, width, height))
        .contents(content);
    let mut resources = sheet.resources();
    resources.fonts().pair(FONT, font);
    (resources.ext_g_states()).pairs(
        states
            .iter()
            .map(|(name, state)| (Name(name.as_bytes()), *state)),
    );
    resources.finish();
    sheet.finish();
    file.stream(content, &canvas.content.finish());
    Ok(file.finish())
}

fn opacity_name(percent: u8) -> String {
    format!("A{percent}")
}

struct Canvas {
    content: Content,
    glyphs: GlyphRemapper,
    /// The letter of each glyph, by its number in the subset.
    letters: BTreeMap<u16, char>,
    /// In percent.
    opacities: Vec<u8>,
}

impl Canvas {
    fn shape(&mut self, shape: &Shape) {
        self.content.save_state();
        match shape {
            Shape::Line(points, stroke) if points.len() > 1 => {
                self.paint(stroke.paint).set_line_width(stroke.width);
                self.content
                    .set_dash_pattern(stroke.dash.0.iter().copied(), 0.0);
                self.path(points).stroke();
            }
            Shape::Polygon(points, paint) => {
                self.paint(*paint);
                self.path(points).close_path().fill_nonzero();
            }
            // A line of no length with round ends is a dot.
            Shape::Dots {
                centres,
                radius,
                paint,
            } if !centres.is_empty() => {
                (self.paint(*paint).set_line_width(2.0 * *radius as f32))
                    .set_line_cap(LineCapStyle::RoundCap);
                centres
                    .iter()
                    .for_each(|&centre| _ = self.path(&[centre, centre]));
                self.content.stroke();
            }
            Shape::Text(text) => self.text(text),
            Shape::Line(..) | Shape::Dots { .. } => {}
        }
        self.content.restore_state();
    }

    fn paint(&mut self, Paint { rgb, opacity }: Paint) -> &mut Content {
        let [_, red, green, blue] = rgb.to_be_bytes().map(|part| f32::from(part) / 255.0);
        if let percent @ ..100 = (opacity * 100.0).round() as u8 {
            self.content
                .set_parameters(Name(opacity_name(percent).as_bytes()));
            self.opacities
                .extend((!self.opacities.contains(&percent)).then_some(percent));
        }
        self.content
            .set_fill_rgb(red, green, blue)
            .set_stroke_rgb(red, green, blue)
    }

    fn path(&mut self, points: &[Point]) -> &mut Content {
        for (index, point) in points.iter().enumerate() {
            let [x, y] = point.map(|length| ((length * 100.0).round() / 100.0) as f32);
            match index {
                0 => self.content.move_to(x, y),
                _ => self.content.line_to(x, y),
            };
        }
        &mut self.content
    }

    fn text(&mut self, text: &Text) {
        let mut codes = Vec::new();
        for letter in text.text.chars() {
            let glyph = self.glyphs.remap(font::glyph(letter));
            self.letters.entry(glyph).or_insert(letter);
            codes.extend(glyph.to_be_bytes());
        }
        let [x, y] = text.origin.map(|length| length as f32);
        let matrix = match text.upright {
            true => [0.0, -1.0, -1.0, 0.0, x, y],
            false => [1.0, 0.0, 0.0, -1.0, x, y],
        };
        let content = self.paint(text.paint).begin_text();
        content
            .set_font(FONT, text.size as f32)
            .set_text_matrix(matrix)
            .show(Str(&codes))
            .end_text();
    }

    fn embed_font(&self, file: &mut Pdf, next: &mut Ref) -> Result<Ref, PlotError> {
        let [whole, glyphs, descriptor, program, letters] = [(); 5].map(|()| next.bump());
        (file
            .type0_font(whole)
            .base_font(FONT_NAME)
            .encoding_predefined(Name(b"Identity-H")))
        .descendant_font(glyphs)
        .to_unicode(letters);

        let (mut by_glyph, mut cmap) = (
            file.cid_font(glyphs),
            UnicodeCmap::new(Name(b"Letters"), ENCODING),
        );
        (by_glyph
            .subtype(CidFontType::Type2)
            .base_font(FONT_NAME)
            .system_info(ENCODING))
        .font_descriptor(descriptor)
        .cid_to_gid_map_predefined(Name(b"Identity"));
        let mut widths = by_glyph.widths();
        for (&glyph, &letter) in &self.letters {
            widths.consecutive(
                glyph,
                [font::width(letter.encode_utf8(&mut [0; 4]), FONT_UNIT) as f32],
            );
            cmap.pair(glyph, letter);
        }
        widths.finish();
        by_glyph.finish();
        file.cmap(letters, &cmap.finish());

        let [left, bottom, right, top] = font::bounds(FONT_UNIT).map(|length| length as f32);
        (file
            .font_descriptor(descriptor)
            .name(FONT_NAME)
            .flags(FontFlags::SYMBOLIC))
        .bbox(Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(760.0)
        .descent(-240.0)
        .cap_height(729.0)
        .stem_v(80.0)
        .font_file2(program);
        let subset = subsetter::subset(dejavu::sans::regular(), 0, &self.glyphs);
        let subset = subset.map_err(|error| PlotError::Encoding(error.to_string()))?;
        file.stream(program, &subset)
            .pair(Name(b"Length1"), subset.len() as i32);
        Ok(whole)
    }
}
