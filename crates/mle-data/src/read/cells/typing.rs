//! Turning one column's cells into values, in any number of batches.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8};

use super::dictionary::Dictionary;
use super::evidence::{Evidence, Meaning};
use super::number::Spelled;
use super::verdict::{Kind, Verdict};
use super::words::{Missing, tidy, truth};
use super::{Cells, Declared, Heading, code_of, guess_encoding};
use crate::read::{Edition, ReadNote, ReadOptions};
use crate::table::{Census, Column, Date, DateOrder, Draft, Factor, Place, Values, WrittenDate};

/// How many distinct texts an encoding is guessed from.
const TELLING: usize = 10_000;

/// What the caller said about one column.
pub struct Rules {
    missing: Missing,
    reads_dates: bool,
    pub date_order: Option<DateOrder>,
    pub is_text: bool,
    pub is_categories: bool,
}

/// Watches a column's cells, settles its type, and makes columns of that type.
pub struct Typist {
    heading: Heading,
    rules: Rules,
    evidence: Evidence,
    /// The first texts that are not ASCII, where the heading has no encoding.
    telling: Dictionary,
    guess: Option<&'static Encoding>,
    /// Whether some cells were judged in an encoding that later ones overturned.
    is_stale: bool,
}

/// A batch of cells with its distinct texts decoded, in order of code.
pub struct Decoded {
    cells: Cells,
    texts: Vec<String>,
    meanings: Vec<Meaning>,
    undecodable: Option<usize>,
}

impl Typist {
    pub fn new(heading: Heading, options: &ReadOptions) -> Typist {
        let is_current = options.edition != Edition::First;
        Typist {
            rules: Rules {
                missing: Missing::new(&options.missing, options.decimal),
                reads_dates: is_current,
                date_order: options.dates,
                is_text: options.text.contains(&heading.name),
                is_categories: is_current && options.categories.contains(&heading.name),
            },
            heading,
            evidence: Evidence::default(),
            telling: Dictionary::default(),
            guess: None,
            is_stale: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.heading.name
    }

    /// Forgets the evidence, to watch the file again.
    pub fn restart(&mut self) {
        (self.evidence, self.is_stale) = (Evidence::default(), false);
    }

    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Whether the column turned out to be text after some of its cells were parsed as numbers.
    pub fn lost_spellings(&self) -> bool {
        self.evidence.numbers.largest_parsed.is_some()
            && !self.rules.is_categories
            && self.evidence.not_a_number.is_some()
    }

    /// Takes in the next cells. `more_follow` unless these are known to be the last.
    pub fn watch(
        &mut self,
        cells: Cells,
        more_follow: bool,
        place: &dyn Fn(usize) -> Place,
    ) -> Decoded {
        self.update_guess(&cells);
        let decoded = self.decode(cells);
        let Decoded {
            cells,
            texts,
            meanings,
            undecodable,
        } = &decoded;
        let (evidence, rules) = (&mut self.evidence, &self.rules);
        evidence.numbers.proved_point |= cells.proved_point;
        let is_telling = |meaning: &Meaning| !matches!(meaning, Meaning::Missing);
        let has_texts = evidence.has_texts() || meanings.iter().any(is_telling);
        if !more_follow && !has_texts {
            return decoded;
        }
        let is_word = |meaning: &Meaning| !matches!(meaning, Meaning::Missing | Meaning::Number(_));
        let may_meet_words =
            more_follow || evidence.not_a_number.is_some() || meanings.iter().any(is_word);
        let mut rows = vec![0; texts.len()];
        (cells.slots.iter().filter_map(|&slot| code_of(slot))).for_each(|code| rows[code] += 1);
        for (row, &slot) in cells.slots.iter().enumerate() {
            match code_of(slot) {
                Some(code) if rows[code] > 0 => {
                    let (text, count) = (&*texts[code], std::mem::take(&mut rows[code]));
                    evidence.see_text(text, &meanings[code], count, place(row));
                    if *undecodable == Some(code) {
                        evidence.undecodable.get_or_insert(place(row));
                    }
                    let in_code = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | 'E');
                    if let (true, Meaning::Number(spelled)) = (rules.is_categories, &meanings[code])
                        && text.chars().all(in_code)
                        && let Some(number) = spelled.as_code(text)
                    {
                        evidence.codes.see(number, Some(text), || place(row));
                    }
                }
                None if !slot.is_nan() && !rules.missing.numbers.contains(&slot) => {
                    evidence.see_number(slot, may_meet_words, || place(row));
                    if rules.is_categories {
                        evidence.codes.see(slot, None, || place(row));
                    }
                }
                _ => {}
            }
        }
        decoded
    }

    fn update_guess(&mut self, cells: &Cells) {
        if self.heading.encoding.is_some() {
            return;
        }
        let known = self.telling.texts().len();
        for text in cells.dictionary.texts().filter(|text| !text.is_ascii()) {
            if self.telling.texts().len() < TELLING {
                self.telling.code(text);
            }
        }
        if self.telling.texts().len() > known {
            let guess = guess_encoding(&self.telling.texts().collect::<Vec<_>>().join(&b'\n'));
            self.is_stale |= self.guess.replace(guess).is_some_and(|old| old != guess);
        }
    }

    pub fn decode(&self, mut cells: Cells) -> Decoded {
        let dictionary = std::mem::take(&mut cells.dictionary);
        let encoding = self.heading.encoding.or(self.guess).unwrap_or(UTF_8);
        let mut undecodable = None;
        let decode = |(code, bytes)| {
            let (text, has_errors) = encoding.decode_without_bom_handling(bytes);
            undecodable = undecodable.or(has_errors.then_some(code));
            tidy(&text).into_owned()
        };
        let texts: Vec<String> = dictionary.texts().enumerate().map(decode).collect();
        Decoded {
            meanings: texts.iter().map(|text| self.meaning(text)).collect(),
            cells,
            texts,
            undecodable,
        }
    }

    fn meaning(&self, text: &str) -> Meaning {
        let missing = &self.rules.missing;
        let word = || match self.rules.reads_dates.then(|| WrittenDate::parse(text)) {
            Some(Some(written)) => Meaning::Date(written),
            // This is how pandas writes a missing date.
            Some(None) if text == "NaT" => Meaning::Missing,
            _ => Meaning::Word,
        };
        match self.heading.declared {
            Declared::Nothing(_) if missing.among_numbers(text) => Meaning::Missing,
            Declared::Nothing(_) => match Spelled::parse(text) {
                Some(spelled) => Meaning::Number(spelled),
                None => truth(text).map_or_else(word, Meaning::Truth),
            },
            _ if missing.among_text(text) => Meaning::Missing,
            _ => word(),
        }
    }

    /// The type of the cells so far.
    pub fn verdict(&self) -> Verdict {
        let heading = &self.heading;
        let guessed = (heading.encoding.filter(|_| heading.is_guessed)).or(self.guess);
        let guessed = guessed.filter(|&encoding| encoding != UTF_8);
        let declared = &heading.declared;
        Verdict::of(self.name(), declared, &self.evidence, &self.rules, guessed)
    }

    /// What a user should know of how the column was read.
    pub fn notes(&self) -> impl Iterator<Item = ReadNote> + use<> {
        let guessed = self.guess.and_then(ReadNote::of_guess);
        guessed.into_iter().chain(self.verdict().note)
    }

    pub fn column(&self, decoded: Decoded, verdict: &Verdict) -> Column {
        let Decoded {
            mut cells,
            texts,
            meanings,
            ..
        } = decoded;
        let (heading, missing) = (&self.heading, &self.rules.missing);
        let name = heading.name.clone();
        let value = |meaning: &Meaning| match (verdict.kind, meaning) {
            (Kind::Numbers(mark), Meaning::Number(spelled)) => spelled.with(mark),
            (Kind::Logical, Meaning::Truth(truth)) => Some(f64::from(*truth)),
            (Kind::Dates(order), Meaning::Date(written)) => Some(written.read(order)?.days),
            _ => None,
        };
        let fill = |cells: &mut Cells| {
            let values = meanings.iter().map(|own| value(own).unwrap_or(f64::NAN));
            cells.fill(&values.collect::<Vec<_>>());
        };
        let column = match verdict.kind {
            Kind::Numbers(_) => {
                fill(&mut cells);
                cells.blank(&missing.numbers);
                numbers(name, cells).with_value_labels(heading.value_labels.clone())
            }
            Kind::Dates(_) => {
                match heading.declared {
                    Declared::Dates => cells.blank(&missing.dates),
                    _ => cells.blank(&missing.numbers),
                }
                fill(&mut cells);
                numbers(name, cells).into_dates()
            }
            Kind::Logical => {
                if heading.declared != Declared::Logical {
                    cells.blank(&missing.numbers);
                }
                fill(&mut cells);
                Column::new(name, Values::Logical(cells.slots.finish()))
            }
            Kind::Text | Kind::Codes => {
                let is_missing = |text: &str| match verdict.kind {
                    Kind::Codes => missing.among_codes(text),
                    _ => missing.among_text(text),
                };
                let factor = self.factor(cells.slots, texts, is_missing);
                match &heading.declared {
                    Declared::Categories { levels, are_ranked } => {
                        let present = levels.iter().filter(|level| !is_missing(level));
                        let column = Column::new(name, Values::Text(factor.arranged(present)));
                        match are_ranked {
                            true => column.into_ranked(),
                            false => column,
                        }
                    }
                    _ => Column::new(name, Values::Text(factor)),
                }
            }
        };
        (column.with_label(&*heading.label)).with_problem(verdict.problem.clone())
    }

    /// Makes a factor of slots whose codes index `texts`. A parsed number becomes a level too.
    fn factor(
        &self,
        slots: Draft,
        texts: Vec<String>,
        is_missing: impl Fn(&str) -> bool,
    ) -> Factor {
        let present = |text: String| (!is_missing(&text)).then_some(text);
        let spelling = |number: f64| match self.heading.declared {
            Declared::Dates => Date { days: number }.to_string(),
            _ => number.to_string(),
        };
        let mut levels: Vec<Option<String>> = texts.into_iter().map(present).collect();
        let mut numbers = HashMap::new();
        let code = |&slot: &f64| match code_of(slot) {
            Some(code) => code as u32,
            None if slot.is_nan() => Factor::MISSING,
            None => *numbers.entry(slot.to_bits()).or_insert_with(|| {
                levels.push(present(spelling(slot)));
                levels.len() as u32 - 1
            }),
        };
        let codes = slots.iter().map(code).collect();
        drop(slots);
        Factor::from_unsorted(codes, levels)
    }
}

fn numbers(name: String, cells: Cells) -> Column {
    let values = Values::Numbers(cells.slots.finish());
    if cells.irregular {
        Column::new(name, values)
    } else {
        Column::counted(name, values, Census::default())
    }
}
