# Written by `python -m mle._stubs`. Do not edit.
# fmt: off
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypedDict

from ._fit import Fit
from ._results import Result

_Path = str | PathLike[str]
_Text = str | float | Iterable[Any] | Mapping[str, Any]

__all__ = ['describe', 'fit', 'show', 'families', 'test', 'derive', 'profile', 'compare', 'predict', 'groups', 'effects', 'sim', 'survival', 'diagnose', 'table', 'posterior', 'study', 'example']

class _Finish(TypedDict, total=False):
    title: _Text
    note: _Text
    xlabel: _Text
    ylabel: _Text
    xlim: _Text
    ylim: _Text
    log: _Text
    plot_size: _Text
    rug: bool

class Questions:
    def show(
        self, *, level: float | None = None, keep: _Text | None = None, drop: _Text | None = None,
        ratios: bool = False, plot: _Text | None = None, title: _Text | None = None,
        note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
        xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
        plot_size: _Text | None = None, rug: bool = False, format: _Text | None = None,
        threads: int | None = None
    ) -> Result:
        """Show a saved model again, as `mle fit` did."""

    def test(
        self, restrictions: _Text | None = None, *, data: Any | None = None,
        term: _Text | None = None, wald: bool = False, format: _Text | None = None,
        threads: int | None = None
    ) -> Result:
        """Test restrictions on a saved model: Wald, likelihood ratio and Lagrange multiplier."""

    def derive(
        self, expression: _Text, *, data: Any | None = None, level: float | None = None,
        format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Estimate any function of a saved model's parameters, by the delta method."""

    def profile(
        self, *parameters: _Text, data: Any | None = None, level: float | None = None,
        surface: bool = False, points: int | None = None, plot: _Text | None = None,
        title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
        ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
        log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
        format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Profile-likelihood intervals and curves of a saved model, or the surface of two parameters."""

    def compare(
        self, *models: Fit | _Path | Iterable[Fit | _Path], data: Any | None = None,
        format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Compare saved models: AIC, BIC, and a likelihood-ratio or Vuong test for each pair."""

    def predict(
        self, *, data: Any | None = None, new: Any | None = None, keep: _Text | None = None,
        quantity: _Text | None = None, level: float | None = None, random: _Text | None = None,
        all: bool = False, plot: _Text | None = None, title: _Text | None = None,
        note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
        xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
        plot_size: _Text | None = None, rug: bool = False, delimiter: _Text | None = None,
        decimal: _Text | None = None, missing: _Text | None = None, skip: int | None = None,
        sheet: _Text | None = None, encoding: _Text | None = None, dates: _Text | None = None,
        text: _Text | None = None, unweighted: bool = False, format: _Text | None = None,
        threads: int | None = None
    ) -> Result:
        """Give each row's expected value, with confidence and prediction intervals."""

    def groups(
        self, *, data: Any | None = None, level: float | None = None, plot: _Text | None = None,
        title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
        ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
        log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
        format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Give each group's own effects, with a caterpillar plot."""

    def effects(
        self, *variables: _Text, data: Any | None = None, by: _Text | None = None,
        vary: _Text | None = None, differences: _Text | None = None, set: _Text | None = None,
        others: _Text | None = None, over: _Text | None = None, quantity: _Text | None = None,
        elasticity: _Text | None = None, level: float | None = None, plot: _Text | None = None,
        title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
        ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
        log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
        format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Give each variable's average effect, through every term and equation that it enters."""

    def sim(
        self, *, data: Any | None = None, set: _Text | None = None, others: _Text | None = None,
        over: _Text | None = None, versus: _Text | None = None, across: _Text | None = None,
        vary: _Text | None = None, each: bool = False, quantity: _Text | None = None,
        draws: int | None = None, seed: int | None = None, level: float | None = None,
        plot: _Text | None = None, title: _Text | None = None, note: _Text | None = None,
        xlabel: _Text | None = None, ylabel: _Text | None = None, xlim: _Text | None = None,
        ylim: _Text | None = None, log: _Text | None = None, plot_size: _Text | None = None,
        rug: bool = False, format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Simulate expected values, predicted values and their differences under scenarios."""

    def survival(
        self, *, data: Any | None = None, curve: _Text | None = None, times: _Text | None = None,
        set: _Text | None = None, vary: _Text | None = None, others: _Text | None = None,
        level: float | None = None, plot: _Text | None = None, title: _Text | None = None,
        note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
        xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
        plot_size: _Text | None = None, rug: bool = False, format: _Text | None = None,
        threads: int | None = None
    ) -> Result:
        """Give a duration model's survival curves or hazards over time, with bands, by scenario."""

    def diagnose(
        self, *, data: Any | None = None, folds: int | None = None, level: float | None = None,
        seed: int | None = None, plot: _Text | None = None, title: _Text | None = None,
        note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
        xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
        plot_size: _Text | None = None, rug: bool = False, format: _Text | None = None,
        threads: int | None = None
    ) -> Result:
        """Check a model against its data: residuals, coverage, calibration, cross-validation."""

    def table(
        self, *models: Fit | _Path | Iterable[Fit | _Path], names: _Text | None = None,
        keep: _Text | None = None, drop: _Text | None = None, ratios: bool = False,
        intervals: bool = False, level: float | None = None,
        stars: float | Iterable[float] | None = None, no_stars: bool = False,
        stats: _Text | None = None, effects: bool = False, set: _Text | None = None,
        others: _Text | None = None, over: _Text | None = None, quantity: _Text | None = None,
        elasticity: _Text | None = None, label: _Text | None = None, no_data_labels: bool = False,
        digits: int | None = None, decimals: int | None = None, caption: _Text | None = None,
        plot: _Text | None = None, title: _Text | None = None, note: _Text | None = None,
        xlabel: _Text | None = None, ylabel: _Text | None = None, xlim: _Text | None = None,
        ylim: _Text | None = None, log: _Text | None = None, plot_size: _Text | None = None,
        rug: bool = False, format: _Text | None = None, threads: int | None = None
    ) -> Result:
        """Set saved models side by side, for a paper."""

    def posterior(
        self, *, data: Any | None = None, prior: _Text | None = None, level: float | None = None,
        write_draws: _Path | None = None, plot: _Text | None = None, title: _Text | None = None,
        note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
        xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
        plot_size: _Text | None = None, rug: bool = False, parameter: _Text | None = None,
        chains: int | None = None, draws: int | None = None, warmup: int | None = None,
        acceptance: float | None = None, seed: int | None = None, format: _Text | None = None,
        threads: int | None = None
    ) -> Result:
        """Update priors by a model's likelihood, by Hamiltonian Monte Carlo."""

def describe(
    data: Any, *columns: _Text, stats: _Text | None = None, by: _Text | None = None,
    where: _Text | None = None, frequency_weights: _Text | None = None,
    sampling_weights: _Text | None = None, label: _Text | None = None,
    no_data_labels: bool = False, digits: int | None = None, decimals: int | None = None,
    caption: _Text | None = None, delimiter: _Text | None = None, decimal: _Text | None = None,
    missing: _Text | None = None, skip: int | None = None, sheet: _Text | None = None,
    encoding: _Text | None = None, dates: _Text | None = None, text: _Text | None = None,
    unweighted: bool = False, format: _Text | None = None, threads: int | None = None
) -> Result:
    """Show how a data file is read, or with columns named, their means, spreads and shares.

    Parameters
    ----------
    data
        A data frame, a dict of columns or a path. The data file, or `-` for standard input
    columns
        The columns or expressions to summarise [default: all, if another option asks for a
        summary]
    stats
        The statistics of numbers: n, missing, mean, sd, min, median, max, or percentiles
        such as p25
    by
        Take each group of rows that share a value of this column by itself
    where
        Use only the rows where this holds, such as 'age >= 25 & sex == "female"'
    frequency_weights
        Each row stands for this whole number of identical observations
    sampling_weights
        Survey weights; in a fit they imply robust standard errors
    label
        Label a variable, a term or an equation; may be repeated
    no_data_labels
        Ignore the labels of Stata and SPSS data
    digits
        The fewest significant digits to show [default: 3]
    decimals
        Show exactly this many decimals
    caption
        The caption; in LaTeX it makes the table a numbered float
    delimiter
        The character between cells, or `tab` or `space` [default: detected]
    decimal
        The decimal mark, `.` or `,` [default: detected]
    missing
        A text or number that also means a missing value; may be repeated
    skip
        The number of lines above the header [default: detected]
    sheet
        The sheet of a workbook, by name or position
    encoding
        The encoding of the text, such as `windows-1252` [default: guessed]
    dates
        The order in dates such as 01/02/2024: `dmy`, `mdy` or `ymd` [default: detected]
    text
        Read this column as text, not as numbers or dates; may be repeated
    unweighted
        Pass over the weights that an SPSS file has switched on
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def fit(
    family: _Text, formula: _Text, data: Any, *, save: _Path | None = None,
    memory: _Text | None = None, level: float | None = None, keep: _Text | None = None,
    drop: _Text | None = None, ratios: bool = False, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    trials: _Text | None = None, left: _Text | None = None, right: _Text | None = None,
    levels: _Text | None = None, base: _Text | None = None, id: _Text | None = None,
    alt: _Text | None = None, wide: bool = False, draws: int | None = None,
    upper: _Text | None = None, event: _Text | None = None, entry: _Text | None = None,
    ties: _Text | None = None, second: _Text | None = None, endogenous: _Text | None = None,
    nominal: _Text | None = None, nests: _Text | None = None, classes: int | None = None,
    membership: _Text | None = None, selection: _Text | None = None, eq: _Text | None = None,
    where: _Text | None = None, frequency_weights: _Text | None = None,
    sampling_weights: _Text | None = None, precision_weights: _Text | None = None,
    panel: _Text | None = None, time: _Text | None = None, strata: _Text | None = None,
    psu: _Text | None = None, fpc: _Text | None = None, lonely: _Text | None = None,
    imputation: _Text | None = None, vcov: _Text | None = None, replicates: int | None = None,
    seed: int | None = None, cluster: _Text | None = None, quasi: bool = False,
    two_step: bool = False, firth: bool = False, nodes: int | None = None, reml: bool = False,
    lognormal: _Text | None = None, constrain: _Text | None = None, start: _Text | None = None,
    optimizer: _Text | None = None, starts: int | None = None, trace: bool = False,
    delimiter: _Text | None = None, decimal: _Text | None = None, missing: _Text | None = None,
    skip: int | None = None, sheet: _Text | None = None, encoding: _Text | None = None,
    dates: _Text | None = None, text: _Text | None = None, unweighted: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Fit:
    """Fit a model by maximum likelihood.

    Parameters
    ----------
    family
        The family; `mle families` lists them
    formula
        An R formula, with `|` between equations; for `custom`, one row's log-likelihood
    data
        A data frame, a dict of columns or a path. The data file, or `-` for standard input
    save
        Save the model for the other commands
    memory
        Stream the file in passes if the fit would need more than this, such as 4G [default:
        what is free]
    level
        The confidence level of intervals [default: 0.95]
    keep
        Show only these variables, terms or equations, as in educ,exper
    drop
        Hide these variables, terms or equations
    ratios
        Show odds, rate, time and other ratios, in the equations that have them
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    trials
        The number of trials behind a binomial count
    left
        The lower limit of censoring or truncation: a number or a column
    right
        The upper limit of censoring or truncation: a number or a column
    levels
        An ordered response's levels from lowest to highest, as in low,mid,high
    base
        The outcome or alternative that the others are compared with [default: the first]
    id
        In long data, the column that names each row's chooser
    alt
        In long data, the column that names each row's alternative
    wide
        The data have a row for each chooser, and columns such as cost.bus and cost.car
    draws
        The number of points that simulate each probability of mprobit [default: 512]
    upper
        The upper bounds of intervals whose lower bounds are the response
    event
        1 where a duration ended in failure, 0 where it is censored on the right
    entry
        The time from which each row is at risk: late entry, or the start of a spell
    ties
        How cox counts failures at the same time: efron or breslow [default: efron]
    second
        The other outcome of a biprobit, such as "insured ~ age"
    endogenous
        The endogenous regressor of an ivprobit or ivtobit, such as "income ~ age +
        instrument"
    nominal
        Terms on which each cut point of an ordered model has a slope of its own
    nests
        The nests of an nlogit, such as "public: bus, train; own: car"
    classes
        Fit a finite mixture of this many classes
    membership
        Terms that the classes' shares depend on
    selection
        Heckman's selection equation, such as "works ~ kids + age"
    eq
        An equation of a custom likelihood, such as "mu ~ x" or "s ~ 1"; may be repeated
    where
        Use only the rows where this holds, such as 'age >= 25 & sex == "female"'
    frequency_weights
        Each row stands for this whole number of identical observations
    sampling_weights
        Survey weights; in a fit they imply robust standard errors
    precision_weights
        For normal: each row's variance is sigma^2 over this, as with R's lm(weights =)
    panel
        For lag(), lead() and diff(): the column that names each row's unit
    time
        For lag(), lead() and diff(): the column that numbers the periods
    strata
        A survey's strata
    psu
        A survey's primary sampling units, numbered within strata [default: each row]
    fpc
        Each stratum's number of PSUs in the population, or the fraction that was sampled
    lonely
        What to do with a stratum that has one PSU: `center` or `certainty`
    imputation
        Fit each of the completed data sets that this column numbers, and pool them
    vcov
        The covariance: hessian, opg, robust or bootstrap [default: hessian]
    replicates
        The number of bootstrap replicates [default: 1000]
    seed
        The seed of whatever is random [default: 1]
    cluster
        Cluster standard errors by a column or by a:b, in up to three ways
    quasi
        Let poisson take any response from 0 up, and logit, probit or cloglog any share;
        implies robust errors
    two_step
        For heckman: a probit and then least squares, in place of maximum likelihood
    firth
        Penalise a binary model by Firth's method, which gives finite estimates under
        separation
    nodes
        Nodes for each random effect; 1 is Laplace's approximation [default: until nothing
        moves]
    reml
        Restricted maximum likelihood, for `normal` with random effects
    lognormal
        A mixed logit's random coefficients that are lognormal; write -price for a negative
        one
    constrain
        Fix or tie parameters, as in "a = b, c = 1"
    start
        Climb from here only, as in "[mu](Intercept) = 1, z = 0"
    optimizer
        The method of search: newton, bfgs, lbfgs, bhhh, gradient, nelder-mead, grid,
        annealing, genetic, swarm or mcmc [default: newton]
    starts
        Search from this many starts, and report the highest maximum
    trace
        Show each step of the search on standard error, and under `trace` in the JSON
    delimiter
        The character between cells, or `tab` or `space` [default: detected]
    decimal
        The decimal mark, `.` or `,` [default: detected]
    missing
        A text or number that also means a missing value; may be repeated
    skip
        The number of lines above the header [default: detected]
    sheet
        The sheet of a workbook, by name or position
    encoding
        The encoding of the text, such as `windows-1252` [default: guessed]
    dates
        The order in dates such as 01/02/2024: `dmy`, `mdy` or `ymd` [default: detected]
    text
        Read this column as text, not as numbers or dates; may be repeated
    unweighted
        Pass over the weights that an SPSS file has switched on
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def show(
    model: Fit | _Path, *, level: float | None = None, keep: _Text | None = None,
    drop: _Text | None = None, ratios: bool = False, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Show a saved model again, as `mle fit` did.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    level
        The confidence level of intervals [default: 0.95]
    keep
        Show only these variables, terms or equations, as in educ,exper
    drop
        Hide these variables, terms or equations
    ratios
        Show odds, rate, time and other ratios, in the equations that have them
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def families(
    name: _Text | None = None, *, format: _Text | None = None, threads: int | None = None
) -> Result:
    """List the families, or describe one.

    Parameters
    ----------
    name
        The family whose model, equations, options and example to show
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def test(
    model: Fit | _Path, restrictions: _Text | None = None, *, data: Any | None = None,
    term: _Text | None = None, wald: bool = False, format: _Text | None = None,
    threads: int | None = None
) -> Result:
    """Test restrictions on a saved model: Wald, likelihood ratio and Lagrange multiplier.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    restrictions
        Equations in the parameters, linear or not, such as "a = 0, [zero]b = 2*c"
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    term
        Test that every coefficient of this variable, factor or term is zero; may be
        repeated
    wald
        Make only the Wald test, which needs no data
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def derive(
    model: Fit | _Path, expression: _Text, *, data: Any | None = None,
    level: float | None = None, format: _Text | None = None, threads: int | None = None
) -> Result:
    """Estimate any function of a saved model's parameters, by the delta method.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    expression
        A function of the parameters
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    level
        The confidence level of intervals [default: 0.95]
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def profile(
    model: Fit | _Path, *parameters: _Text, data: Any | None = None, level: float | None = None,
    surface: bool = False, points: int | None = None, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Profile-likelihood intervals and curves of a saved model, or the surface of two parameters.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    parameters
        The parameters, such as educ or "[zero]age" [default: all]
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    level
        The confidence level of intervals [default: 0.95]
    surface
        Profile two parameters together, for their joint confidence regions
    points
        The number of points on each side of the surface's grid [default: 41]
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def compare(
    *models: Fit | _Path | Iterable[Fit | _Path], data: Any | None = None,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Compare saved models: AIC, BIC, and a likelihood-ratio or Vuong test for each pair.

    Parameters
    ----------
    models
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the models' data are now, if they
        have moved
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def predict(
    model: Fit | _Path, *, data: Any | None = None, new: Any | None = None,
    keep: _Text | None = None, quantity: _Text | None = None, level: float | None = None,
    random: _Text | None = None, all: bool = False, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    delimiter: _Text | None = None, decimal: _Text | None = None, missing: _Text | None = None,
    skip: int | None = None, sheet: _Text | None = None, encoding: _Text | None = None,
    dates: _Text | None = None, text: _Text | None = None, unweighted: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Give each row's expected value, with confidence and prediction intervals.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    new
        A data frame, a dict of columns or a path. Predict for the rows of this file, not
        those of the fit
    keep
        Show these columns beside each prediction, as in id,year; also `response` and
        `residual`
    quantity
        A quantity that the family offers, or an expression over equations and columns
    level
        The confidence level of intervals [default: 0.95]
    random
        Random effects: `conditional` on each group's own (default), `marginal` or `zero`
    all
        Print every row of a long text table, as the other formats do
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    delimiter
        The character between cells, or `tab` or `space` [default: detected]
    decimal
        The decimal mark, `.` or `,` [default: detected]
    missing
        A text or number that also means a missing value; may be repeated
    skip
        The number of lines above the header [default: detected]
    sheet
        The sheet of a workbook, by name or position
    encoding
        The encoding of the text, such as `windows-1252` [default: guessed]
    dates
        The order in dates such as 01/02/2024: `dmy`, `mdy` or `ymd` [default: detected]
    text
        Read this column as text, not as numbers or dates; may be repeated
    unweighted
        Pass over the weights that an SPSS file has switched on
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def groups(
    model: Fit | _Path, *, data: Any | None = None, level: float | None = None,
    plot: _Text | None = None, title: _Text | None = None, note: _Text | None = None,
    xlabel: _Text | None = None, ylabel: _Text | None = None, xlim: _Text | None = None,
    ylim: _Text | None = None, log: _Text | None = None, plot_size: _Text | None = None,
    rug: bool = False, format: _Text | None = None, threads: int | None = None
) -> Result:
    """Give each group's own effects, with a caterpillar plot.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    level
        The confidence level of intervals [default: 0.95]
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def effects(
    model: Fit | _Path, *variables: _Text, data: Any | None = None, by: _Text | None = None,
    vary: _Text | None = None, differences: _Text | None = None, set: _Text | None = None,
    others: _Text | None = None, over: _Text | None = None, quantity: _Text | None = None,
    elasticity: _Text | None = None, level: float | None = None, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Give each variable's average effect, through every term and equation that it enters.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    variables
        The variables [default: all]
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    by
        Take each group of rows that share a value of this column by itself
    vary
        Give the effects at each value of a variable: a=LOW:HIGH[:STEP], a=1,2,5, or all of
        a
    differences
        Test differences between groups, or else between the values of `vary`, or else
        between variables: each against the `first`, the `previous`, or `all` others
        [default: first]
    set
        Give variables values in every row, as in age=40,region=north; a number may also be
        mean, median, min, max, a percentile such as p25, or an expression such as age+1
    others
        The variables that are not set: `observed` in each row, or at their `mean` or
        `median` [default: observed]
    over
        With `trials`, what counts equally in an average: `rows` or `trials`
    quantity
        A quantity that the family offers, or an expression over equations and columns
    elasticity
        Give elasticities: the `average` of the rows' own, the `aggregate` one of their
        total, or the semi-elasticities `eydx` and `dyex`
    level
        The confidence level of intervals [default: 0.95]
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def sim(
    model: Fit | _Path, *, data: Any | None = None, set: _Text | None = None,
    others: _Text | None = None, over: _Text | None = None, versus: _Text | None = None,
    across: _Text | None = None, vary: _Text | None = None, each: bool = False,
    quantity: _Text | None = None, draws: int | None = None, seed: int | None = None,
    level: float | None = None, plot: _Text | None = None, title: _Text | None = None,
    note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
    xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
    plot_size: _Text | None = None, rug: bool = False, format: _Text | None = None,
    threads: int | None = None
) -> Result:
    """Simulate expected values, predicted values and their differences under scenarios.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    set
        Give variables values in every row, as in age=40,region=north; a number may also be
        mean, median, min, max, a percentile such as p25, or an expression such as age+1
    others
        The variables that are not set: `observed` in each row, or at their `mean` or
        `median` [default: observed]
    over
        With `trials`, what counts equally in an average: `rows` or `trials`
    versus
        Compare with a scenario that has these values instead: the difference and the ratio
    across
        Make that comparison again with these values: the second difference
    vary
        Run a variable over a=LOW:HIGH[:STEP], a=1,2,5, or all of a; a second `vary` gives a
        line for each of its values
    each
        Give every variable's first difference: base to each level, 0 to 1, or mean to mean
        + 1 sd
    quantity
        A quantity that the family offers, or an expression over equations and columns
    draws
        The number of draws of the parameters [default: 1000]
    seed
        The seed of the draws [default: 1]
    level
        The confidence level of intervals [default: 0.95]
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def survival(
    model: Fit | _Path, *, data: Any | None = None, curve: _Text | None = None,
    times: _Text | None = None, set: _Text | None = None, vary: _Text | None = None,
    others: _Text | None = None, level: float | None = None, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Give a duration model's survival curves or hazards over time, with bands, by scenario.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    curve
        What to show: survival, cdf, hazard or cumulative_hazard [default: survival]
    times
        The times, as in 12,24,52 or LOW:HIGH[:STEP] [default: all of the follow-up]
    set
        Give variables these values in every row, as in age=40,region=north
    vary
        Give a curve for each value of a variable: a=1,2,5, a=LOW:HIGH[:STEP], or all of a
    others
        The variables that are not set: `observed` in each row, or at their `mean` [default:
        observed]
    level
        The confidence level of intervals [default: 0.95]
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def diagnose(
    model: Fit | _Path, *, data: Any | None = None, folds: int | None = None,
    level: float | None = None, seed: int | None = None, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Check a model against its data: residuals, coverage, calibration, cross-validation.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    folds
        The folds of the cross-validation, or 0 to skip it [default: 5]
    level
        The level of the prediction intervals [default: 0.95]
    seed
        The seed of the randomised residuals and the folds [default: 1]
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def table(
    *models: Fit | _Path | Iterable[Fit | _Path], names: _Text | None = None,
    keep: _Text | None = None, drop: _Text | None = None, ratios: bool = False,
    intervals: bool = False, level: float | None = None,
    stars: float | Iterable[float] | None = None, no_stars: bool = False,
    stats: _Text | None = None, effects: bool = False, set: _Text | None = None,
    others: _Text | None = None, over: _Text | None = None, quantity: _Text | None = None,
    elasticity: _Text | None = None, label: _Text | None = None, no_data_labels: bool = False,
    digits: int | None = None, decimals: int | None = None, caption: _Text | None = None,
    plot: _Text | None = None, title: _Text | None = None, note: _Text | None = None,
    xlabel: _Text | None = None, ylabel: _Text | None = None, xlim: _Text | None = None,
    ylim: _Text | None = None, log: _Text | None = None, plot_size: _Text | None = None,
    rug: bool = False, format: _Text | None = None, threads: int | None = None
) -> Result:
    """Set saved models side by side, for a paper.

    Parameters
    ----------
    models
        A `Fit`, or the path of a saved one
    names
        The columns' headings, as in A,B,C [default: the files' names]
    keep
        Show only these variables, terms or equations, as in educ,exper
    drop
        Hide these variables, terms or equations
    ratios
        Show odds, rate, time and other ratios, in the equations that have them
    intervals
        Show confidence intervals in place of standard errors
    level
        The confidence level of intervals [default: 0.95]
    stars
        The p-values below which an estimate has one, two and three stars [default:
        0.05,0.01,0.001]
    no_stars
        Leave out the significance stars
    stats
        The statistics below the estimates, in order: nobs, groups, counts, df, loglik,
        r_squared, pseudo_r2, aic, bic, or none [default: all]
    effects
        Show average effects in place of coefficients; this reads the models' data
    set
        Give variables values in every row, as in age=40,region=north; a number may also be
        mean, median, min, max, a percentile such as p25, or an expression such as age+1
    others
        The variables that are not set: `observed` in each row, or at their `mean` or
        `median` [default: observed]
    over
        With `trials`, what counts equally in an average: `rows` or `trials`
    quantity
        A quantity that the family offers, or an expression over equations and columns
    elasticity
        Give elasticities: the `average` of the rows' own, the `aggregate` one of their
        total, or the semi-elasticities `eydx` and `dyex`
    label
        Label a variable, a term or an equation; may be repeated
    no_data_labels
        Ignore the labels of Stata and SPSS data
    digits
        The fewest significant digits to show [default: 3]
    decimals
        Show exactly this many decimals
    caption
        The caption; in LaTeX it makes the table a numbered float
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def posterior(
    model: Fit | _Path, *, data: Any | None = None, prior: _Text | None = None,
    level: float | None = None, write_draws: _Path | None = None, plot: _Text | None = None,
    title: _Text | None = None, note: _Text | None = None, xlabel: _Text | None = None,
    ylabel: _Text | None = None, xlim: _Text | None = None, ylim: _Text | None = None,
    log: _Text | None = None, plot_size: _Text | None = None, rug: bool = False,
    parameter: _Text | None = None, chains: int | None = None, draws: int | None = None,
    warmup: int | None = None, acceptance: float | None = None, seed: int | None = None,
    format: _Text | None = None, threads: int | None = None
) -> Result:
    """Update priors by a model's likelihood, by Hamiltonian Monte Carlo.

    Parameters
    ----------
    model
        A `Fit`, or the path of a saved one
    data
        A data frame, a dict of columns or a path. Where the model's data are now, if they
        have moved
    prior
        A prior for a parameter ("educ ~ normal(0, 1)"), an equation ("[mean]* ~ ...") or
        all ("* ~ ..."); may be repeated [default: flat]
    level
        The probability in credible intervals [default: 0.95]
    write_draws
        Write every draw to a CSV file
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    parameter
        A parameter to plot; may be repeated [default: the first twelve]
    chains
        The number of chains [default: 4]
    draws
        The draws that each chain keeps [default: 1000]
    warmup
        The steps in which each chain tunes itself first [default: 500]
    acceptance
        The acceptance rate to tune for; a higher one diverges less [default: 0.8]
    seed
        The seed of the chains [default: 1]
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def study(
    file: _Path, *, replicates: int | None = None, seed: int | None = None,
    write_estimates: _Path | None = None, plot: _Text | None = None, title: _Text | None = None,
    note: _Text | None = None, xlabel: _Text | None = None, ylabel: _Text | None = None,
    xlim: _Text | None = None, ylim: _Text | None = None, log: _Text | None = None,
    plot_size: _Text | None = None, rug: bool = False, parameter: _Text | None = None,
    write_data: _Path | None = None, size: int | None = None, replicate: int | None = None,
    shard: _Text | None = None, save: _Path | None = None,
    merge: _Path | Iterable[_Path] | None = None, format: _Text | None = None,
    threads: int | None = None
) -> Result:
    """Run a Monte Carlo study: draw data from a true model, and see how estimators do.

    Parameters
    ----------
    file
        The study, as a TOML file
    replicates
        The number of data sets of each size, in place of the file's
    seed
        The seed, in place of the file's
    write_estimates
        Write every replicate's estimates to a CSV file
    plot
        Draw the result in an .svg, .png or .pdf file
    title
        A title above it
    note
        The small print below it; "" leaves that out
    xlabel
        The label of the horizontal axis
    ylabel
        The label of the vertical axis
    xlim
        The ends of the horizontal axis; either may be left out
    ylim
        The ends of the vertical axis
    log
        Space an axis by logarithms
    plot_size
        The width and height in inches, as in 6.5x4, or with cm or mm after them
    rug
        Mark where the data lie along a variable of `vary`
    parameter
        A parameter to plot; may be repeated [default: the first six]
    write_data
        Write one simulated data set to a CSV file, and fit nothing
    size
        Its size [default: the study's first]
    replicate
        Its replicate [default: 1]
    shard
        Run only part I of N of the replicates
    save
        The file for that shard
    merge
        Report on all the shards, with the digits of a whole run
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """

def example(
    name: _Text, *, format: _Text | None = None, threads: int | None = None
) -> Result:
    """Print a bundled data set as CSV, to try the other commands on.

    Parameters
    ----------
    name
        The data set
    format
        The table's format: text, markdown, latex, html or csv [default: text]
    threads
        Use at most this many threads; no digit of any result depends on it
    """
