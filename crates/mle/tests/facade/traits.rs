//! The usual traits on every public type. The compiler checks them, and a test checks the list.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::{Debug, Display};

use mle::{data, dist, expr, infer, optim, report, sim};
use serde::Serialize;

use crate::exports::public_types;

/// Requires each group's traits of its types, and makes `listed`, which gives all their paths.
macro_rules! groups {
    ($($group:ident: [$($bounds:tt)*] { $([$module:path] $($name:ident $(<$argument:tt $(:: $rest:ident)*>)?),+;)* })*) => {
        fn listed() -> BTreeSet<String> {
            let mut paths = BTreeSet::new();
            $(
                fn $group<T: $($bounds)*>() {}
                $({
                    use $module as module;
                    $(
                        $group::<module::$name $(<$argument $(:: $rest)*>)?>();
                        paths.insert(format!("{}::{}", stringify!($module), stringify!($name)));
                    )+
                })*
            )*
            paths
        }
    };
}

groups! {
    // What a method returns: it prints and it serialises.
    results: [Debug + Clone + Send + Sync + Serialize + Display] {
        [optim] Maximum, Outcome, Stop, Survey;
        [infer] Comparison, Derived, Estimate, Fit, Profile, Surface, Tests;
        [sim] Effects, Predictions, Simulation, SurvivalCurves;
        [sim::bayes] Posterior;
        [sim::diagnose] Diagnosis;
        [sim::study] Results;
    }

    // The parts of results, and settings that are saved.
    records: [Debug + Clone + Send + Sync + Serialize] {
        [optim] Evaluations, Method, Step;
        [data]
            ColumnKind, DateOrder, Description, Edition, LevelCount, Overview, Place, ReadOptions,
            Source, ValueLabel;
        [data::formula] Constants, Formula, GroupNames, Grouping, Level, Variable, VariableKind;
        [dist] Nest, Parameter, Ratio, Role, Shape, Simulation;
        [dist::families] Entry, Item;
        [infer]
            BoundaryTest, ComponentKind, GroupCount, Integration, RandomEffects, RandomSummary,
            GroupEffect, GroupEffects, Random, VarianceComponent,
            AbsorbedEffects, AbsorbedTerm, KaplanMeier, SurvivalStep, TermTest, Ties,
            Bootstrap, Coding, Coefficient, Course, Covariance, Criteria, Dropped, Estimator, Facts,
            Given, Information, Interval, Iteration, Layout, Level, Lonely, LongForm, Model, NaturalScale,
            Omission, Omitted, OtherMaximum, PairTest, ProfilePoint, Reference, Region, Searched,
            Spec, Status, Summary, SurfaceAxis, Tally, Test, TestKind, Uncertainty, Vcov, Warning,
            WarningCode, Weighting;
        [sim]
            Curve, CurvePoint, Between, Density, Effect, EqualityTest, Pairing, Slope, Histogram, IntervalMethod, Others, Over, Prediction, Simulated,
            SimulatedKind, Value, Varied;
        [sim::bayes] Belief, Curves, Marginal, Mixing, NormalUpdate, Summary;
        [sim::descriptives] Described, Descriptives, Group, Share, Statistic, Summary;
        [sim::diagnose]
            Calibration, CalibrationGroup, Classification, Coverage, CoverageGroup, CrossValidation,
            Discrimination, Fold, Frequency, Grouping, Moments, ResidualGroup, Residuals, Survival;
        [sim::study] Draw, Failures, MonteCarlo, Omissions, Part, Performance, Shard;
        [sim::table] BaseLevel, Block, BlockKind, Entry, ModelSummary, SideBySide, Term;
    }

    // Everything else that is ordinary data.
    plain: [Debug + Clone + Send + Sync] {
        [expr] Block, Input, InstructionSet, Program;
        [expr::setting] Setting;
        [expr::syntax] BinaryOp, Call, Kind, Link, Node, Syntax, UnaryOp;
        [optim]
            Annealing, Bfgs, Bhhh, Bounds, Curvature, Genetic, GradientAscent, Grid, Lbfgs,
            Metropolis, MultiStart<optim::Newton>, Negated<()>, NelderMead, Newton, Search,
            Slope, Swarm;
        [optim::linalg] Cholesky, Symmetric;
        [data]
            Buffer, Checksum, Column, Date, Factor, Format, Partition, Scan, Table, Values, Wanted, Weights;
        [data::formula]
            Block, Deriver, DesignColumns, DesignSize, GroupedKind, GroupedTerm, Groups, Intercept, Part,
            Piece, Reach, Recipe, Terms, Usage;
        [dist]
            Boundary, Builder, Combination, Data, Design, Distribution, Equation, GroupSums, Kernel,
            Likelihood, Manual, Natural, Observation, Order, Point, Regressors, ResponseKind, Rows,
            Request, Sample, SpecialCase, Subsample, Totals, Values, View;
        [dist::families]
            Biprobit, Cox, Gompertz, Heckprobit, Instrumented<true>, Mixture, Nlogit, ZeroTruncated<true>,
            Beta, BetaBinomial, Clogit, Cloglog, Custom, Duration, Gamma, Gumbel, Heckman,
            Hurdle<true>, Interval, Logit, Mlogit, Mprobit, NegBin, Normal, Ologit, Oprobit,
            Poisson, Probit, Quasi, QuasiRange, Student, Tobit, Truncated, ZeroInflated<true>;
        [dist::law]
            Beta, BetaBinomial, Binomial, Categorical, Censored<dist::law::Normal>, Duration,
            Gamma, Gompertz, Hurdle, LogTimeError, NegativeBinomial, Normal, Poisson, Student, Truncated,
            ZeroInflated;
        [infer]
            RandomView,
            Baseline, EffectsError, Candidate, Choosers, Clusters, CompactRoot, Deviations, FileKind, Frame, FreeLikelihood, Function,
            Hypothesis, Memory, Modality, Names, NaturalEnd, Obstacle, Extras, Influence, InfluentialRow, Pooled, Scores, Shared, Shortage,
            Spread, Start, Traits, VcovRows;
        [sim] EffectsQuery, PredictionQuery, Settings, SimulationQuery, SurvivalQuery;
        [sim::bayes] Sampler;
        [sim::diagnose] Checks;
        [sim::study] Measure, Measures;
        [sim::descriptives] Describer;
        [sim::table] Tabulation, View;
        [report] Beneath, FitStatistic, TableStyle;
        [report::figure] Axis, AxisFinish, Colour, Figure, Finish, Layer, Panel, PlotFormat;
        [report::layout] Align, Cell, Column, Format, Page, Report, Table;
    }

    // Errors, and reasons that read like them.
    errors: [Error + Send + Sync + 'static] {
        [expr::syntax] SyntaxError, SyntaxErrorKind;
        [optim] Error;
        [data] ColumnError, ColumnProblem, ReadError, ReadFault, ReadNote, TableError;
        [data::formula] FormulaError, FormulaErrorKind;
        [dist] Error, NestError, PassError;
        [infer]
            AbsorbedError, Caveat, ChoiceError, DesignError, Difference, Error, FoldFailure, InferenceError, MemoryError,
            ModelError, NoEstimate, OtherKind, RandomError, SavedError, SpecError, WriteError;
        [sim] Error, QuantityError;
        [sim::bayes] BayesError;
        [sim::diagnose] FoldsError;
        [sim::study] StudyError;
        [sim::table] TableError;
        [sim::descriptives] DescribeError;
        [report] UnknownStatistic;
        [report::figure] PlotError;
        [report::layout] UnknownFormat;
    }

    // Work in progress, of which a copy would make no sense.
    in_progress: [Debug + Send + Sync] {
        [expr] Machine;
        [data] Loan;
        [dist] Reader, Walk;
        [infer] AtMaximum, Opened, Unconditional;
        [infer::progress] Task;
    }

    // Handles into a `Graph` or to a caller's closure, which stay on their thread.
    local: [Debug + Clone] {
        [expr] Expr;
        [expr::density] Chance, Positive;
        [data::formula] Population;
        [dist] Implied, Caution, Margin, Quantity, Requirement, Row, Start;
        [infer] Incumbent;
    }

    // The `Graph` itself, and holders of closures or open files.
    single: [Debug] {
        [expr] Graph;
        [data] Batches, Weighted;
        [sim::study] Study<()>;
    }
}

#[test]
fn every_public_type_is_listed() {
    let (listed, public) = (listed(), public_types());
    let missing: Vec<_> = public.difference(&listed).collect();
    assert!(
        missing.is_empty(),
        "add {missing:?} to a group in {}",
        file!()
    );
    assert_eq!(listed, public, "the search of the source missed a type");
}
