//! The failure times of each stratum, and those at which each row is at risk.

use std::ops::Range;

use mle_dist::{Data, Role, Sample};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Times that differ by less than this share differ by rounding, as sums of dates can.
const ROUNDING: f64 = 1e-13;
/// Fewer times than this are sorted on one thread.
const PARALLEL_TIMES: usize = 1 << 15;
/// A table of times with more cells than this is slower than sorting them.
const CELLS_FOR_A_ROW: usize = 8;

/// The rows' durations.
#[derive(Clone, Copy, Debug)]
pub struct Spells<'s> {
    rows: usize,
    time: &'s Data<'s>,
    entry: Option<&'s Data<'s>>,
    event: Option<&'s Data<'s>>,
}

impl<'s> Spells<'s> {
    /// Those of a sample, if it has a response.
    pub fn of(sample: &'s Sample<'s>) -> Option<Self> {
        Some(Self {
            rows: sample.rows(),
            time: sample.column(&Role::Response)?,
            entry: sample.column(&Role::Entry),
            event: sample.column(&Role::Event),
        })
    }

    /// Whether a row ends in failure.
    #[inline]
    pub fn fails(&self, row: usize) -> bool {
        self.event.is_none_or(|event| value(event, row) != 0.0)
    }
}

#[inline]
fn value(data: &Data<'_>, row: usize) -> f64 {
    match data {
        Data::Scalar(value) => *value,
        Data::Column(values) => values[row],
    }
}

fn column<'s>(data: &'s Data<'s>) -> Option<&'s [f64]> {
    match data {
        Data::Scalar(_) => None,
        Data::Column(values) => Some(values),
    }
}

/// The distinct failure times, by stratum and then in order. Each stratum opens with a time of minus
/// infinity, at which nobody fails. A row is at risk at the times after its entry's, up to its exit's.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub(super) times: Vec<f64>,
    pub(super) strata: Vec<Range<usize>>,
    /// For each row, the position of the last time that is not after its own.
    pub(super) exits: Vec<u32>,
    /// The same for its entry, if rows enter late.
    pub(super) entries: Option<Vec<u32>>,
    pub(super) failed: Vec<bool>,
}

/// A time in a stratum. Its number's last bit says whether some row fails then.
#[derive(Clone, Copy)]
struct Moment {
    time: f64,
    stratum: u32,
    number: u32,
}

impl Timeline {
    /// The timeline of some spells, with each row's stratum and the number of those.
    pub fn new(spells: Spells<'_>, strata: Option<(&[u32], usize)>) -> Self {
        let mut timeline = Self {
            times: Vec::new(),
            strata: Vec::new(),
            exits: Vec::new(),
            entries: None,
            failed: match spells.event {
                Some(Data::Column(events)) => events.iter().map(|&own| own != 0.0).collect(),
                _ => vec![spells.fails(0); spells.rows],
            },
        };
        if timeline.tabulate(spells, strata).is_none() {
            timeline.sort(spells, strata);
        }
        for (row, entry) in timeline.entries.iter_mut().flatten().enumerate() {
            let exit = &mut timeline.exits[row];
            match timeline.failed[row] {
                true => *entry = (*entry).min(*exit - 1),
                // Adding a row that is never at risk and taking it away would only cost digits.
                false if entry == exit => (*entry, *exit) = (0, 0),
                false => {}
            }
        }
        timeline
    }

    /// Places times that are whole numbers, such as days, by a table with a cell for each in each
    /// stratum, if that is small enough.
    fn tabulate(&mut self, spells: Spells<'_>, strata: Option<(&[u32], usize)>) -> Option<()> {
        let exits = column(spells.time)?;
        let entries = match spells.entry {
            Some(entries) => Some(column(entries)?),
            None => None,
        };
        let (mut least, mut most) = (i32::MAX, i32::MIN);
        for &time in [exits].into_iter().chain(entries).flatten() {
            let whole = time as i32;
            if f64::from(whole) != time {
                return None;
            }
            (least, most) = (least.min(whole), most.max(whole));
        }
        let span = most.abs_diff(least) as usize + 1;
        let cells = span.checked_mul(strata.map_or(1, |(_, count)| count));
        let mut table = vec![0; cells.filter(|&cells| cells <= CELLS_FOR_A_ROW * spells.rows)?];
        let cell = |row: usize, time: f64| {
            let stratum = strata.map_or(0, |(codes, _)| codes[row] as usize);
            stratum * span + (time as i32).abs_diff(least) as usize
        };
        for (row, (&time, &failed)) in exits.iter().zip(&self.failed).enumerate() {
            table[cell(row, time)] |= u32::from(failed);
        }
        for stratum in table.chunks_mut(span) {
            let first = self.times.len();
            self.times.push(f64::NEG_INFINITY);
            for (cell, time) in stratum.iter_mut().zip(least..=most) {
                if *cell == 1 {
                    self.times.push(time.into());
                }
                *cell = self.times.len() as u32 - 1;
            }
            self.strata.push(first..self.times.len());
        }
        let positions = |times: &[f64]| {
            Vec::from_iter((times.iter().enumerate()).map(|(row, &time)| table[cell(row, time)]))
        };
        (self.exits, self.entries) = (positions(exits), entries.map(positions));
        Some(())
    }

    /// Places any times.
    fn sort(&mut self, spells: Spells<'_>, strata: Option<(&[u32], usize)>) {
        let (rows, failed) = (spells.rows, &self.failed);
        let ends = [Some(spells.time), spells.entry].into_iter().flatten();
        let all = ends.enumerate().flat_map(|(side, times)| {
            (0..rows).map(move |row| Moment {
                time: value(times, row) + 0.0,
                stratum: strata.map_or(0, |(codes, _)| codes[row]),
                number: 2 * (side * rows + row) as u32 + u32::from(side == 0 && failed[row]),
            })
        });
        let (moments, codes) = match distinct(all.clone(), rows) {
            Some((moments, codes)) => (moments, Some(codes)),
            None => (all.collect(), None),
        };
        let mut positions = self.place(moments, strata.map_or(1, |(_, count)| count));
        if let Some(mut codes) = codes {
            (codes.iter_mut()).for_each(|code| *code = positions[*code as usize]);
            positions = codes;
        }
        self.entries = spells.entry.map(|_| positions.split_off(rows));
        self.exits = positions;
    }

    /// Records the failure times among some moments, and gives each moment's position by its number.
    fn place(&mut self, mut moments: Vec<Moment>, strata: usize) -> Vec<u32> {
        let key = |own: &Moment| {
            let bits = own.time.to_bits();
            let ordered = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
            u128::from(own.stratum) << 64 | u128::from(ordered)
        };
        match moments.len() < PARALLEL_TIMES {
            true => moments.sort_unstable_by_key(key),
            false => moments.par_sort_unstable_by_key(key),
        }
        let (mut positions, mut later) = (vec![0; moments.len()], &moments[..]);
        for stratum in 0..strata as u32 {
            let (first, own);
            (own, later) = later.split_at(later.partition_point(|own| own.stratum <= stratum));
            first = self.times.len();
            self.times.push(f64::NEG_INFINITY);
            for tied in own.chunk_by(|a, b| b.time - a.time <= ROUNDING * a.time.abs()) {
                if tied.iter().any(|own| own.number & 1 == 1) {
                    self.times.push(tied[0].time);
                }
                for own in tied {
                    positions[own.number as usize / 2] = self.times.len() as u32 - 1;
                }
            }
            self.strata.push(first..self.times.len());
        }
        positions
    }

    /// The number of strata.
    pub fn strata(&self) -> usize {
        self.strata.len()
    }

    /// A stratum's failure times, in order.
    pub fn failure_times(&self, stratum: usize) -> &[f64] {
        &self.times[self.strata[stratum].clone()][1..]
    }

    /// The position of a stratum's last time that is not after `time`.
    pub(super) fn position(&self, stratum: usize, time: f64) -> usize {
        let passed = |&own: &f64| own <= time + ROUNDING * time.abs();
        self.strata[stratum].start + self.failure_times(stratum).partition_point(passed)
    }

    /// The number of a stratum's failure times that are not after `time`.
    pub fn failures_by(&self, stratum: usize, time: f64) -> usize {
        self.position(stratum, time) - self.strata[stratum].start
    }
}

/// The distinct moments and each one's code, unless they are so many that sorting all is quicker.
fn distinct(all: impl Iterator<Item = Moment>, rows: usize) -> Option<(Vec<Moment>, Vec<u32>)> {
    let (mut moments, mut known) = (Vec::<Moment>::new(), FxHashMap::default());
    let mut codes = Vec::with_capacity(rows);
    for moment in all {
        // Whole numbers differ only in their high bits.
        let key = (moment.time.to_bits().swap_bytes(), moment.stratum);
        let code = *known.entry(key).or_insert_with(|| {
            let number = 2 * moments.len() as u32;
            moments.push(Moment { number, ..moment });
            number / 2
        });
        moments[code as usize].number |= moment.number & 1;
        codes.push(code);
        if moments.len() > rows / 16 {
            return None;
        }
    }
    Some((moments, codes))
}
