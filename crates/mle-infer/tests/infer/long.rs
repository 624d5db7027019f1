//! Conditional logit, and the reading of long data. Reference values are from R's `survival::clogit`.

use mle_dist::families::Clogit;
use mle_dist::{Graph, stream};
use mle_infer::{Column, Fit, Model, Omission, Status, Table, Weighting};
use rand::seq::SliceRandom;

use crate::common::{assert_close, fixture};

const FORMULA: &str = "chosen ~ cost + time | income";

fn clogit(formula: &str) -> Model {
    Model::new(Clogit, formula).id("person").alt("mode")
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.column(name).unwrap().as_numbers().unwrap().to_vec()
}

/// The commuters, with the values of one column changed.
fn commute_with(name: &str, change: impl FnOnce(&mut Vec<f64>)) -> Table {
    let table = fixture("commute.csv");
    let mut values = numbers(&table, name);
    change(&mut values);
    table.with_column(Column::numbers(name, values))
}

fn rows_of(table: &Table, rows: &[usize]) -> Table {
    let pick = |column: &Column| match (column.as_numbers(), column.as_factor()) {
        (Some(x), _) => Column::numbers(column.name(), rows.iter().map(|&row| x[row]).collect()),
        (_, text) => Column::text(column.name(), rows.iter().map(|&r| text.unwrap().get(r))),
    };
    Table::new(table.columns().iter().map(pick).collect()).unwrap()
}

#[track_caller]
fn assert_same(ours: &Fit, other: &Fit) {
    assert_eq!(ours.nobs(), other.nobs());
    assert_close(ours.loglik().unwrap(), other.loglik().unwrap(), 1e-11);
    for index in 0..other.values().len() {
        assert_close(ours.values()[index], other.values()[index], 1e-7);
        assert_close(ours.std_error(index), other.std_error(index), 1e-6);
    }
}

#[test]
fn unequal_sets_agree_with_r() {
    let fit = clogit(FORMULA).fit(fixture("commute.csv")).unwrap();
    assert_eq!(fit.nobs(), 500);
    assert_close(fit.loglik().unwrap(), -359.945_095_835_5, 1e-11);
    assert_close(fit.loglik_null().unwrap(), -498.287_259_156_2, 1e-10);
    assert_eq!(fit.parameters()[5].to_string(), "[train]income");
    for (index, estimate, std_error) in [
        (0, -0.537_616_012_531, 0.051_175_867_384),
        (2, -0.856_504_068_667, 0.396_331_006_906),
        (5, -0.008_004_187_557, 0.012_034_770_395),
    ] {
        assert_close(fit.values()[index], estimate, 1e-8);
        assert_close(fit.std_error(index), std_error, 1e-7);
    }
}

#[test]
fn factors_and_offsets_as_attributes_agree_with_r_whatever_the_base() {
    let table = fixture("commute.csv");
    let bands = numbers(&table, "time").into_iter();
    let bands = bands.map(|time| (time / 8.0).round_ties_even());
    let table = table.with_column(Column::numbers("band", bands.collect()));
    // Some commuters have no train.
    for base in ["bus", "train"] {
        let fit = |formula| clogit(formula).base(base).fit(&table).unwrap();
        let wide = fit("chosen ~ cost + factor(band) + offset(-time / 50) | 0");
        assert_close(wide.loglik().unwrap(), -388.709_981_827_1, 1e-11);
        assert_close(wide.loglik_null().unwrap(), -471.415_112_967_6, 1e-11);
        assert_close(wide.values()[3], -1.484_001_789_677_5, 1e-8);
        assert_close(wide.std_error(3), 0.703_873_017_918_4, 1e-7);
        let slopes = fit("chosen ~ cost:mode | 0");
        assert_close(slopes.values()[2], -0.362_555_581_920_9, 1e-8);
        assert_close(slopes.std_error(2), 0.045_085_637_991_4, 1e-7);
    }
}

#[test]
fn neither_the_order_of_rows_nor_the_type_of_ids_matters() {
    let table = fixture("commute.csv");
    let model = clogit(FORMULA).cluster("town");
    let mut rows: Vec<_> = (0..table.rows()).collect();
    rows.shuffle(&mut stream(1, 0));
    let shuffled = rows_of(&table, &rows);
    let names = numbers(&shuffled, "person").into_iter();
    let names: Vec<_> = names.map(|id| format!("p{id}")).collect();
    let as_text = Column::text("person", names.iter().map(String::as_str));
    for other in [shuffled.clone(), shuffled.with_column(as_text)] {
        assert_same(&model.fit(other).unwrap(), &model.fit(&table).unwrap());
    }
}

#[test]
fn what_does_not_vary_within_choosers_is_collinear_and_costs_no_digits() {
    let table = commute_with("time", |time| time.iter_mut().for_each(|t| *t += 1e13));
    let fit = clogit("chosen ~ cost + time + income + factor(town) | 0");
    let fit = fit.fit(table).unwrap();
    let plain = clogit("chosen ~ cost + time | 0").fit(fixture("commute.csv"));
    assert_same(&fit, &plain.unwrap());
    let omitted = Status::Omitted(Omission::Collinear);
    assert_eq!(fit.status()[2..], [omitted; 30]);
}

#[test]
fn a_missing_value_drops_its_whole_chooser() {
    // Neither row was chosen.
    let table = commute_with("cost", |cost| (cost[1], cost[3]) = (f64::NAN, f64::NAN));
    let fit = clogit(FORMULA).fit(&table).unwrap();
    assert_eq!(fit.dropped().rows, 5);
    assert_eq!(fit.dropped().missing, [("cost".to_owned(), 2)]);
    let rest: Vec<_> = (5..table.rows()).collect();
    assert_same(&fit, &clogit(FORMULA).fit(rows_of(&table, &rest)).unwrap());
}

#[test]
fn a_condition_removes_an_alternative_and_those_who_chose_it() {
    let table = fixture("commute.csv");
    let (person, chosen) = (numbers(&table, "person"), numbers(&table, "chosen"));
    let modes = table.column("mode").unwrap().as_factor().unwrap();
    let is_car = |row| modes.get(row) == Some("car");
    let all = || 0..table.rows();
    let drivers = all().filter(|&row| is_car(row) && chosen[row] == 1.0);
    let drivers: Vec<_> = drivers.map(|row| person[row]).collect();
    let rest = all().filter(|&row| !is_car(row) && !drivers.contains(&person[row]));
    let by_hand = clogit(FORMULA).fit(rows_of(&table, &rest.collect::<Vec<_>>()));
    let fit = clogit(FORMULA).only_where("mode != 'car'").fit(&table);
    assert_same(&fit.unwrap(), &by_hand.unwrap());
}

#[test]
fn weights_count_choosers() {
    let table = fixture("commute.csv");
    let person = numbers(&table, "person");
    let weights = person.iter().map(|id| id % 3.0).collect();
    let weighted = clogit(FORMULA).weights(Weighting::Frequency, "w");
    let weighted = weighted.fit(table.clone().with_column(Column::numbers("w", weights)));
    let copies =
        (0..table.rows()).flat_map(|row| (0..person[row] as usize % 3).map(move |k| (row, k)));
    let (rows, ids): (Vec<_>, _) = copies
        .map(|(row, k)| (row, person[row] + 0.5 * k as f64))
        .unzip();
    let repeated = rows_of(&table, &rows).with_column(Column::numbers("person", ids));
    assert_same(&weighted.unwrap(), &clogit(FORMULA).fit(repeated).unwrap());
}

#[test]
fn matched_sets_need_no_common_alternatives() {
    let (table, formula) = (fixture("commute.csv"), "chosen ~ cost + time | 0");
    let labelled = clogit(formula).fit(&table).unwrap();
    let unlabelled = Model::new(Clogit, formula).id("person");
    assert_same(&unlabelled.fit(&table).unwrap(), &labelled);
    let own_labels = Column::numbers("mode", (0..table.rows()).map(|row| row as f64).collect());
    let table = table.with_column(own_labels);
    assert_same(&clogit(formula).fit(&table).unwrap(), &labelled);
    let refusal = clogit(FORMULA).fit(&table).unwrap_err().to_string();
    assert!(refusal.contains("from 2 to 100 alternatives"), "{refusal}");
}

#[test]
fn broken_choice_sets_are_refused_with_column_and_line() {
    let set = |name, row: usize, value| commute_with(name, |values| values[row] = value);
    let plain = || clogit(FORMULA);
    let weighted = || plain().weights(Weighting::Sampling, "town");
    for (model, table, expected) in [
        (
            plain(),
            set("chosen", 4, 0.0),
            "`chosen` marks no choice for `person` = 2, whose rows start at line 5",
        ),
        (
            plain(),
            set("chosen", 2, 1.0),
            "two choices for `person` = 1, at line 2 and line 4",
        ),
        (plain(), set("chosen", 2, 2.0), "`chosen` is 2 at line 4"),
        (
            plain(),
            set("person", 3, 1.0),
            "`mode` is `bus` twice for `person` = 1, at line 2 and line 5",
        ),
        (
            plain(),
            set("income", 4, 9.0),
            "`income` differs between line 5 and line 6",
        ),
        (
            plain().cluster("town"),
            set("town", 4, 9.0),
            "`town` differs between line 5 and line 6",
        ),
        (
            weighted(),
            set("town", 4, 9.0),
            "`town` differs between line 5 and line 6",
        ),
        (
            weighted(),
            set("town", 3, 0.0),
            "`town` differs between line 5 and line 6",
        ),
        (
            plain().base("tram"),
            fixture("commute.csv"),
            "`base` names `tram`",
        ),
        (Model::new(Clogit, FORMULA), fixture("commute.csv"), "`id`"),
        (
            Model::new(Clogit, FORMULA).id("person"),
            fixture("commute.csv"),
            "needs `alt`",
        ),
    ] {
        let message = model.fit(table).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_saved_model_predicts_new_choice_sets() {
    let saved = clogit(FORMULA)
        .fit(fixture("commute.csv"))
        .unwrap()
        .to_json();
    let fit = Fit::from_json(&saved).unwrap();
    let new = Table::new(vec![
        Column::text("person", ["z", "z"]),
        Column::text("mode", ["train", "car"]),
        Column::numbers("cost", vec![3.0, 5.0]),
        Column::numbers("time", vec![30.0, 20.0]),
        Column::numbers("income", vec![40.0, 40.0]),
    ])
    .unwrap();
    let choosers = fit.layout().choosers(&new).unwrap().unwrap();
    assert_eq!(
        [0, 1, 2].map(|j| choosers.row(0, j)),
        [None, Some(1), Some(0)]
    );

    let (sample, graph, b) = (fit.sample(&new).unwrap(), Graph::new(), fit.values());
    let shares = fit.family().unwrap().probabilities(&sample.row(&graph));
    let shares = sample.evaluate(&shares.unwrap(), b).concat();
    let lead_of_car = 2.0 * b[0] - 10.0 * b[1] + b[2] - b[4] + 40.0 * (b[3] - b[5]);
    assert_eq!(shares[0], 0.0);
    assert_close(shares[1], 1.0 / (1.0 + (-lead_of_car).exp()), 1e-13);
    assert_close(shares[2], 1.0 - shares[1], 1e-13);
}
