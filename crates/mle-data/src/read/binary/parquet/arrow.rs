//! What Arrow adds to a Parquet schema: time zones, and categories with an order.
//!
//! It is a FlatBuffers message in the file's metadata. The few fields that matter are read in place,
//! which spares the Arrow crates.

use base64::Engine;
use parquet::file::metadata::FileMetaData;

/// What Arrow says about one column.
#[derive(Default)]
pub struct Extras {
    pub zone: Option<String>,
    pub categories: Option<Categories>,
}

/// A column whose writer chose the order of its levels.
pub struct Categories {
    pub are_ranked: bool,
    /// The levels, unless they are those of the column's dictionary pages.
    pub levels: Option<Vec<String>>,
}

/// For each top-level column, or for none if the file has no such message.
pub fn extras(file: &FileMetaData) -> Vec<Extras> {
    let value = |key: &str| {
        let mut pairs = file.key_value_metadata()?.iter();
        pairs.find(|pair| pair.key == key)?.value.as_deref()
    };
    // Other writers list unranked levels as they happened to meet them.
    let lists_on_purpose = value("pandas").or(value("r")).is_some();
    let read = || {
        let encoded = value("ARROW:schema")?;
        let bytes = (base64::engine::general_purpose::STANDARD.decode(encoded)).ok()?;
        let start = if bytes.starts_with(&[0xFF; 4]) { 8 } else { 4 };
        let message = Object(bytes.get(start..)?, 0).follow()?;
        let fields = message.child(MESSAGE_HEADER)?.list(SCHEMA_FIELDS)?;
        Some(
            (fields
                .into_iter()
                .map(|field| of_field(field, lists_on_purpose)))
            .collect(),
        )
    };
    read().unwrap_or_default()
}

// Positions of fields, and a tag, from Arrow's Message.fbs and Schema.fbs.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_TYPE: usize = 3;
const FIELD_DICTIONARY: usize = 4;
const FIELD_METADATA: usize = 6;
const DICTIONARY_IS_ORDERED: usize = 2;
const TIMESTAMP_ZONE: usize = 1;
const TIMESTAMP: u8 = 10;

fn of_field(field: Object<'_>, lists_on_purpose: bool) -> Extras {
    let is_timestamp = field.byte(FIELD_TYPE_TAG) == Some(TIMESTAMP);
    let zone = (field.child(FIELD_TYPE).filter(|_| is_timestamp))
        .and_then(|timestamp| timestamp.text(TIMESTAMP_ZONE));
    let mut pairs = field.list(FIELD_METADATA).unwrap_or_default().into_iter();
    let of_enum = pairs.find(|pair| (pair.text(0)).is_some_and(|key| key.starts_with("_PL_ENUM")));
    let levels = of_enum.and_then(|pair| polars_levels(pair.text(1)?));
    let categories = field.child(FIELD_DICTIONARY).and_then(|dictionary| {
        let are_ranked = dictionary.byte(DICTIONARY_IS_ORDERED) == Some(1) || levels.is_some();
        (are_ranked || lists_on_purpose).then_some(Categories { are_ranked, levels })
    });
    Extras {
        zone: zone.map(str::to_owned),
        categories,
    }
}

/// Polars writes the levels of an `Enum` as `3;low4;high`.
fn polars_levels(mut list: &str) -> Option<Vec<String>> {
    let mut levels = Vec::new();
    while let Some((length, rest)) = list.split_once(';') {
        let (level, rest) = rest.split_at_checked(length.parse().ok()?)?;
        levels.push(level.to_owned());
        list = rest;
    }
    Some(levels)
}

/// A position in a message.
#[derive(Clone, Copy)]
struct Object<'a>(&'a [u8], usize);

impl<'a> Object<'a> {
    fn at<const N: usize>(self, offset: usize) -> Option<[u8; N]> {
        (self.0.get(self.1.checked_add(offset)?..)?.first_chunk()).copied()
    }

    fn length(self) -> Option<usize> {
        Some(u32::from_le_bytes(self.at(0)?) as usize)
    }

    fn plus(self, offset: usize) -> Option<Self> {
        Some(Object(self.0, self.1.checked_add(offset)?))
    }

    fn follow(self) -> Option<Self> {
        self.plus(self.length()?)
    }

    fn field(self, position: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.at(0)?) as isize;
        let offsets = Object(self.0, self.1.checked_add_signed(back.checked_neg()?)?);
        let short = |at| offsets.at(at).map(u16::from_le_bytes).map(usize::from);
        let (entry, size) = (4 + 2 * position, short(0)?);
        self.plus(short(entry).filter(|&offset| entry < size && offset > 0)?)
    }

    fn byte(self, position: usize) -> Option<u8> {
        self.field(position)?.at(0).map(|[byte]| byte)
    }

    fn child(self, position: usize) -> Option<Self> {
        self.field(position)?.follow()
    }

    fn text(self, position: usize) -> Option<&'a str> {
        let text = self.child(position)?;
        str::from_utf8(self.0.get(text.plus(4)?.1..)?.get(..text.length()?)?).ok()
    }

    fn list(self, position: usize) -> Option<Vec<Self>> {
        let list = self.child(position)?;
        let item = |at: usize| list.plus(4 + 4 * at)?.follow();
        (0..list.length()?).map(item).collect()
    }
}
