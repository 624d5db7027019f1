//! How the runs of a multi-start are ranked and merged.

use mle_optim::{
    Annealing, Error, MultiStart, Newton, Objective, Optimizer, Outcome, Search, Stop, Survey,
    from_fn,
};

use crate::problems::{Exact, assert_near};

/// A method that stays where it starts, and claims convergence at a positive point.
struct Stay;

impl Optimizer for Stay {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let search = search.clone().max_iterations(0);
        let mut outcome = mle_optim::NelderMead::default().maximize(objective, &search)?;
        if outcome.point[0] > 0.0 {
            outcome.stop = Stop::Converged;
        }
        Ok(outcome)
    }
}

/// The survey of runs that end at these points and values, with a chasm between any two.
fn ranked(ends: &[(f64, f64)]) -> Survey {
    let needles = from_fn(1, |x| {
        let end = ends.iter().find(|(point, _)| *point == x[0]);
        end.map_or(f64::NAN, |(_, value)| *value)
    });
    let starts = ends.iter().map(|(point, _)| vec![*point]).collect();
    MultiStart::new(Stay, ends.len())
        .survey_from(&needles, &vec![0.0].into(), starts)
        .unwrap()
}

#[test]
fn of_runs_as_high_the_first_wins_unless_only_a_later_one_converged() {
    // Heights count as the same within a millionth, and within ten digits.
    for (height, same, higher) in [(0.0, 5e-7, 2e-6), (-3.0, 5e-7, 2e-6), (-1e9, 0.05, 0.2)] {
        let winner = |first: f64, second: f64, lead: f64| {
            ranked(&[(first, height), (second, height + lead)])
                .best
                .point[0]
        };
        assert_eq!(winner(1.0, 2.0, same), 1.0);
        assert_eq!(winner(-1.0, -2.0, same), -1.0);
        assert_eq!(winner(1.0, -2.0, same), 1.0);
        assert_eq!(winner(-1.0, 2.0, -same), 2.0);
        assert_eq!(winner(1.0, -2.0, higher), -2.0);
        assert_eq!(winner(-1.0, 2.0, -higher), -1.0);

        let listed = ranked(&[(1.0, height), (2.0, height + same), (3.0, height + higher)]).maxima;
        let order = Vec::from_iter(listed.iter().map(|maximum| maximum.point[0]));
        assert_eq!(order, [3.0, 1.0, 2.0]);
    }
}

#[test]
fn a_higher_end_is_another_maximum_even_with_no_valley_before_it() {
    let (ramp, starts) = (from_fn(1, |x| x[0]), vec![vec![1.0], vec![2.0]]);
    let survey = MultiStart::new(Stay, 2).survey_from(&ramp, &vec![0.0].into(), starts);
    assert_eq!(survey.unwrap().maxima.len(), 2);
}

#[test]
fn multi_start_ranks_peaks_and_counts_the_runs_that_found_none() {
    // Peaks at 0, 10 and 20 with heights 1, 3 and 2, and no good point below -5.
    let peaks = from_fn(1, |x| match (x[0] / 10.0).round() {
        ..0.0 => f64::NAN,
        peak => [1.0, 3.0, 2.0][(peak as usize).min(2)] - (x[0] - 10.0 * peak).powi(2),
    });
    let starts = [1.0, -20.0, 21.0, 9.0, 11.0].map(|x| vec![x]).to_vec();
    let survey = MultiStart::<Newton>::default()
        .survey_from(&peaks, &vec![0.0].into(), starts)
        .unwrap();
    assert_near(&survey.best, &[10.0], 1e-6, "best");
    let expected = "3 at [10], from 2 of the starts\n2 at [20], from 1 of the starts\n";
    assert!(format!("{survey:.0}").starts_with(expected), "{survey}");
    assert_eq!(
        (
            survey.maxima.len(),
            survey.unconverged,
            survey.best.stop.is_converged()
        ),
        (3, 1, true)
    );
}

#[test]
fn multi_start_reports_an_interruption_of_any_run() {
    // The second run begins at the top, so it ends before the watcher is asked.
    let bowl = Exact(|[x]: [f64; 1]| (-x.cosh(), [-x.sinh()], [[-x.cosh()]]));
    let stop_at_once = |_: &mle_optim::Step| std::ops::ControlFlow::Break(());
    let search = Search::from(vec![0.0]).watch(&stop_at_once);
    let starts = vec![vec![3.0], vec![0.0]];
    let survey = MultiStart::<Newton>::default()
        .survey_from(&bowl, &search, starts)
        .unwrap();
    assert_eq!(
        (survey.best.value, survey.best.stop),
        (-1.0, Stop::Interrupted)
    );
}

#[test]
fn a_valley_divides_peaks_at_any_height() {
    for height in [-50.0, 50.0] {
        let waves = from_fn(1, |x| height + x[0].cos());
        let starts = [0.3, 6.0, -0.2].map(|x| vec![x]).to_vec();
        let survey = MultiStart::<Newton>::default().survey_from(&waves, &vec![0.0].into(), starts);
        let hits = Vec::from_iter(survey.unwrap().maxima.iter().map(|maximum| maximum.hits));
        assert_eq!(hits, [2, 1]);
    }
}

#[test]
fn the_start_and_seed_of_a_listed_maximum_lead_to_it_again() {
    let waves = from_fn(1, |x| (3.0 * x[0]).cos());
    let survey = MultiStart::new(Annealing::default(), 4)
        .survey(&waves, &vec![0.0].into())
        .unwrap();
    assert!(survey.maxima.len() > 1);
    for maximum in survey.maxima {
        let search = Search::from(maximum.start).seed(maximum.seed);
        assert_eq!(
            Annealing::default()
                .maximize(&waves, &search)
                .unwrap()
                .point,
            maximum.point
        );
    }
}
