//! The built-in font: widths for layout, outlines for drawing.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId, OutlineBuilder};

use crate::layout::prose::{clean, wrap_by};

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is valid"));

/// Points per font unit, for type of this size.
pub(super) fn scale(size: f64) -> f64 {
    size / f64::from(FACE.units_per_em())
}

/// In font units. A character that the font lacks is given the width of an ideograph.
fn advance(c: char) -> f64 {
    f64::from(
        FACE.glyph_index(c)
            .and_then(|glyph| FACE.glyph_hor_advance(glyph))
            .unwrap_or(FACE.units_per_em()),
    )
}

pub(super) fn width(text: &str, size: f64) -> f64 {
    text.chars().map(advance).sum::<f64>() * scale(size)
}

/// Each character, and its distance from the start of the text in font units.
pub(super) fn positions(text: &str) -> impl Iterator<Item = (char, f64)> {
    text.chars().scan(0.0, |pen, c| {
        Some((c, std::mem::replace(pen, *pen + advance(c))))
    })
}

/// Whether setting the font's glyphs from left to right shows the text correctly.
pub(super) fn can_set(text: &str) -> bool {
    let runs_right_to_left = |c: char| ('\u{590}'..='\u{8ff}').contains(&c);
    text.chars()
        .all(|c| FACE.glyph_index(c).is_some() && !runs_right_to_left(c))
}

/// Traces a character, or an empty box if the font lacks it. Font units run upwards.
pub(super) fn outline(c: char, builder: &mut dyn OutlineBuilder) {
    FACE.outline_glyph(GlyphId(glyph(c)), builder);
}

/// Lines no wider than `widest`, broken at spaces or, failing that, inside a word.
pub(super) fn wrap(text: &str, size: f64, widest: f64) -> Vec<String> {
    let text = clean(text);
    let mut lines = Vec::new();
    for mut line in wrap_by(text.trim(), widest, |word| width(word, size)) {
        while !line.is_empty() {
            let mut used = 0.0;
            let overflow = line.char_indices().find(|&(index, c)| {
                used += advance(c) * scale(size);
                index > 0 && used > widest
            });
            let end = overflow.map_or(line.len(), |(index, _)| {
                let joint = line[..index]
                    .rfind([':', '_', '/', '.'])
                    .filter(|&joint| joint > index / 2);
                joint.map_or(index, |joint| joint + 1)
            });
            lines.push(line[..end].to_owned());
            line = &line[end..];
        }
    }
    lines
}

/// The number of a character's glyph, or that of an empty box if the font lacks it.
pub(super) fn glyph(c: char) -> u16 {
    FACE.glyph_index(c).map_or(0, |glyph| glyph.0)
}

/// The left, bottom, right and top of the box that holds any glyph of this size.
#[cfg(feature = "pdf")]
pub(super) fn bounds(size: f64) -> [f64; 4] {
    let all = FACE.global_bounding_box();
    [all.x_min, all.y_min, all.x_max, all.y_max].map(|units| f64::from(units) * scale(size))
}
