//! Rows wherever they are: in memory, in a file that is read again for each pass, or in other processes.

use std::error::Error;
use std::ops::Range;
use std::sync::Arc;

use mle_expr::{BLOCK_ROWS, Expr, InstructionSet};

use super::request::{Described, Job, View};
use super::stream::{Batches, RUN_BLOCKS, Stream};
use super::sums::Layout;
use super::{Assemble, Kernel, Order, Sample, Totals};

/// Why a pass could not reach every row.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct PassError(pub Box<dyn Error + Send + Sync>);

/// The rows of a model, which can only be reduced: summed, visited a run at a time, or sampled.
///
/// Code that is written against them gives the same digits whether they are resident or streamed.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    /// All the rows, or the first if they are streamed.
    sample: Sample<'a>,
    stream: Option<Stream>,
}

impl<'a> From<Sample<'a>> for Rows<'a> {
    fn from(sample: Sample<'a>) -> Self {
        let stream = None;
        Self { sample, stream }
    }
}

impl<'a> Rows<'a> {
    /// The `count` rows of a source, of which `batch` is any one batch.
    pub fn streamed(batch: &Sample<'_>, count: usize, source: Arc<dyn Batches>) -> Self {
        Self {
            sample: batch.select(&[0]),
            stream: Some(Stream::new(source, count)),
        }
    }

    /// How many rows there are.
    pub fn count(&self) -> usize {
        (self.stream.as_ref()).map_or_else(|| self.sample.rows(), Stream::rows)
    }

    /// All the rows, if they are in memory. This is the only way to a value for each of them.
    pub fn resident(&self) -> Option<&Sample<'a>> {
        self.stream.is_none().then_some(&self.sample)
    }

    /// Some of the rows, for their structure alone: to write expressions and compile kernels.
    pub fn pattern(&self) -> &Sample<'a> {
        &self.sample
    }

    /// These rows after a change that treats each by itself. Another process cannot be told of a
    /// closure, so its rows would have to come here; a [`view`](Self::view) spares them that.
    #[must_use]
    pub fn map(
        &self,
        change: impl for<'s> Fn(Sample<'s>) -> Sample<'s> + Send + Sync + 'static,
    ) -> Self {
        self.changed(|| None, change)
    }

    /// These rows after a common change, such as other weights or a new basis.
    #[must_use]
    pub fn view(&self, view: View) -> Self {
        let view = Arc::new(view);
        let own = Arc::clone(&view);
        let described = || Some(Described::View(View::clone(&view)));
        self.changed(described, move |sample| own.of(sample))
    }

    /// As [`map`](Self::map), with a description from which [another process](super::Request::over)
    /// can make the same change.
    #[must_use]
    pub fn map_as(
        &self,
        description: impl FnOnce() -> String,
        change: impl for<'s> Fn(Sample<'s>) -> Sample<'s> + Send + Sync + 'static,
    ) -> Self {
        self.changed(|| Some(Described::Own(description())), change)
    }

    fn changed(
        &self,
        described: impl FnOnce() -> Option<Described>,
        change: impl for<'s> Fn(Sample<'s>) -> Sample<'s> + Send + Sync + 'static,
    ) -> Self {
        Self {
            sample: change(self.sample.clone()),
            stream: (self.stream.as_ref()).map(|own| own.then(Arc::new(change), described())),
        }
    }

    /// Passes each run of 65,536 rows to `visit`, in order.
    pub fn for_each_run(&self, mut visit: impl FnMut(&Sample<'_>)) -> Result<(), PassError> {
        if let Some(stream) = &self.stream {
            return stream.for_each_run(&mut visit);
        }
        let length = RUN_BLOCKS * BLOCK_ROWS * self.sample.stride;
        for start in (0..self.sample.rows).step_by(length) {
            visit(
                &self
                    .sample
                    .slice(start..self.sample.rows.min(start + length)),
            );
        }
        Ok(())
    }

    /// Passes the rows to `visit` in as few parts as memory allows, each with its positions.
    pub fn for_each_part(
        &self,
        mut visit: impl FnMut(&Sample<'_>, Range<usize>),
    ) -> Result<(), PassError> {
        let mut end = 0;
        let mut visit = |part: &Sample<'_>| {
            end += part.rows();
            visit(part, end - part.rows()..end);
        };
        match &self.stream {
            Some(stream) => stream.for_each_run(&mut visit)?,
            None => visit(&self.sample),
        }
        Ok(())
    }

    /// One in every `stride` blocks, in memory.
    pub fn thinned(&self, stride: usize) -> Result<Sample<'a>, PassError> {
        match &self.stream {
            Some(stream) => stream.thinned(stride),
            None => Ok(self.sample.thinned(stride)),
        }
    }

    /// As [`Sample::total_as`].
    pub fn total<Matrix: Assemble>(
        &self,
        kernel: &Kernel,
        parameters: &[f64],
    ) -> Result<Totals<Matrix>, PassError> {
        let layout = Layout::new(&self.sample, kernel);
        Ok(layout.totals(&self.sums(kernel, parameters, &layout)?))
    }

    /// As [`Sample::sum`].
    pub fn sum(&self, value: Expr<'_>, parameters: &[f64]) -> Result<f64, PassError> {
        let kernel = self.sample.kernel(value, Order::Value);
        Ok(self.sums(&kernel, parameters, &Layout::new(&self.sample, &kernel))?[0])
    }

    /// As [`Sample::sum_each`].
    pub fn sum_each<const N: usize>(
        &self,
        values: [Expr<'_>; N],
        parameters: &[f64],
    ) -> Result<[f64; N], PassError> {
        let kernel = self.sample.kernel_of_values(&values);
        let sums = self.sums(&kernel, parameters, &Layout::new(&self.sample, &kernel))?;
        Ok(std::array::from_fn(|index| sums[index]))
    }

    fn sums(
        &self,
        kernel: &Kernel,
        parameters: &[f64],
        layout: &Layout<'_, '_>,
    ) -> Result<Vec<f64>, PassError> {
        let count = self.count();
        let of = |run: &Sample<'_>| run.sums_among(count, kernel, parameters, layout);
        match kernel.constant {
            Some(value) => Ok(layout.of_constant(value, count)),
            None => {
                let bits = || parameters.iter().map(|own| own.to_bits()).collect();
                let job = || Job::Total(Box::new(kernel.clone()), bits());
                self.elsewhere(job).unwrap_or_else(|| self.add_up(of))
            }
        }
    }

    /// The sums of a job that is done where the rows are, if their source can do so.
    pub(super) fn elsewhere(
        &self,
        job: impl FnOnce() -> Job,
    ) -> Option<Result<Vec<f64>, PassError>> {
        self.stream.as_ref()?.elsewhere(job())
    }

    /// Adds the sums of the runs, in the order in which a pass in memory adds its blocks.
    pub(super) fn add_up(
        &self,
        sums_of: impl Fn(&Sample<'_>) -> Vec<f64>,
    ) -> Result<Vec<f64>, PassError> {
        match &self.stream {
            Some(stream) => stream.add_up(sums_of),
            None => Ok(sums_of(&self.sample)),
        }
    }

    /// Runs `work`, which makes many passes over these rows, on one of the threads that share them.
    /// That spares each pass the wait for a thread to wake, and the caller's own.
    pub fn among_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        if !self.sample.is_worth_sharing(self.count()) {
            return work();
        }
        let instructions = InstructionSet::current();
        rayon::scope(|_| instructions.install(work))
    }
}
