use super::*;
use crate::Values;

#[test]
fn names_order_and_values_are_those_of_model_matrix() {
    let table = sample();
    for (text, mut expected) in references() {
        let recipe = learn(text, &table);
        let rows = rows(&recipe, &table);
        let weighted = |column: usize| -> f64 {
            let weight = |row: usize| 2.0 + (3.0 * row as f64).sin();
            (0..rows.len()).map(|i| weight(i) * rows[i][column]).sum()
        };
        let names = recipe.names().iter().map(String::as_str);
        let mut found: Vec<_> = names.zip((0..).map(weighted)).collect();
        // The one departure from R: a factor after poly() still varies fastest.
        if text.contains("2) * g") || text.contains("2):g") {
            found.sort_by_key(|column| column.0);
            expected.sort_by_key(|column| column.0);
        }
        assert_eq!(found.len(), expected.len(), "{text}: {found:?}");
        for ((name, sum), (r_name, r_sum)) in found.into_iter().zip(expected) {
            assert_eq!(name, r_name, "{text}");
            assert!(
                (sum - r_sum).abs() < 1e-12 * (1.0 + r_sum.abs()),
                "{text}: {name} {sum}"
            );
        }
    }
}

#[test]
fn derivatives_agree_with_differences_and_keep_the_layout() {
    const STEP: f64 = 1e-6;
    let table = sample();
    let moved = |by: f64| {
        let x = table.column("x").unwrap().as_numbers().unwrap();
        let x = Column::numbers("x", x.iter().map(|x| x + by).collect());
        table.clone().with_column(x)
    };
    let (above, below) = (moved(STEP), moved(-STEP));
    let extra = ["y ~ x:log(x):I(x*z):g + offset(x) + offset(z*log(x))"];
    for text in references().map(|(text, _)| text).chain(extra) {
        let recipe = learn(text, &table);
        let exact = recipe.derivative(&table, "x").unwrap();
        let (above, below) = (recipe.build(&above).unwrap(), recipe.build(&below).unwrap());
        let widths = |d: &DesignColumns| d.blocks.iter().map(Block::width).collect::<Vec<_>>();
        assert_eq!(widths(&exact), widths(&above), "{text}");
        for row in 0..table.rows() {
            let cells = |design: &DesignColumns| {
                let offset = design.offset.as_ref().map_or(0.0, |offset| offset[row]);
                design.row(row).into_iter().chain([offset])
            };
            for ((slope, above), below) in cells(&exact).zip(cells(&above)).zip(cells(&below)) {
                let difference = (above - below) / (2.0 * STEP);
                assert!(
                    (slope - difference).abs() < 1e-6,
                    "{text}: {slope} {difference}"
                );
            }
        }
    }
}

#[test]
fn frequency_weights_equal_repeated_rows() {
    let (x, weights) = (
        [0.5, 1.0, 4.0, 2.5, 9.0, 7.0],
        [3.0, 1.0, 2.0, 0.0, 1.0, 5.0],
    );
    let repeated = x
        .iter()
        .zip(weights)
        .flat_map(|(&x, n)| vec![x; n as usize]);
    let long = table([Column::numbers("x", repeated.collect())]);
    let short = table([Column::numbers("x", x.into())]);
    let text = "~ poly(x, 3) + scale(log(x)) + I(x - median(x))";
    let terms = expand(text, &short).unwrap();
    let weighted = terms.learn_weighted(&short, Intercept::AsWritten, Some(&weights));
    let found = rows(&weighted.unwrap(), &short).concat();
    for (found, expected) in found.iter().zip(rows(&learn(text, &long), &short).concat()) {
        assert!((found - expected).abs() < 1e-14);
    }
}

#[test]
fn parts_split_at_top_level_bars() {
    let formula = Formula::parse("log(y) ~ x + I(a | b) | . - z | 0").unwrap();
    assert_eq!(formula.response().unwrap().to_string(), "log(y)");
    let parts = formula.parts().iter();
    let parts: Vec<_> = parts.map(|part| (part.names(), part.has_dot())).collect();
    assert_eq!(
        parts,
        [
            (vec!["x", "a", "b"], false),
            (vec!["z"], true),
            (vec![], false)
        ]
    );
    let saved = serde_json::to_string(&formula).unwrap();
    assert_eq!(saved, "\"log(y) ~ x + I(a | b) | . - z | 0\"");
    assert_eq!(serde_json::from_str::<Formula>(&saved).unwrap(), formula);
}

#[test]
fn only_columns_that_stay_are_variables() {
    let (table, formula) = (sample(), Formula::parse("y ~ . - g + I(pi*x)").unwrap());
    let terms = formula.parts()[0]
        .expand(table.header(), &["k", "l"])
        .unwrap();
    assert_eq!(terms.variables(), ["x", "z", "h", "odd name"]);
}

#[test]
fn without_an_intercept_by_construction_factors_drop_their_base() {
    let table = sample();
    for text in ["y ~ g + x", "y ~ 0 + g + x"] {
        let recipe = expand(text, &table)
            .unwrap()
            .learn(&table, Intercept::Never);
        assert_eq!(recipe.unwrap().names(), ["gb", "gc", "x"]);
    }
}

#[test]
fn a_plain_column_is_shared() {
    let table = sample();
    let design = learn("y ~ 0 + x", &table).build(&table).unwrap();
    let (block, values) = (&design.blocks[0], table.column("x").unwrap().values());
    assert!(
        matches!((block, values), (Block::Numeric(a), Values::Numbers(b)) if a.as_ptr() == b.as_ptr())
    );
}

#[test]
fn columns_are_found_by_variable_or_by_label() {
    // (Intercept) x gb gc I(x^2) factor(k)2 factor(k)10 x:gb x:gc
    let recipe = learn("y ~ x * g + I(x^2) + factor(k)", &sample());
    assert_eq!(recipe.columns_of("x"), [1, 4, 7, 8]);
    assert_eq!(recipe.columns_of("g"), [2, 3, 7, 8]);
    assert_eq!(recipe.columns_of("g : x"), [7, 8]);
    assert_eq!(recipe.columns_of("I(x ^ 2)"), [4]);
    assert_eq!(recipe.columns_of("factor(k)"), recipe.columns_of("k"));
    assert!(recipe.columns_of("z").is_empty());
}

#[test]
fn missing_values_propagate_as_in_r() {
    const NA: f64 = f64::NAN;
    let table = table([
        Column::numbers("a", vec![1.0, 0.0, NA, NA, NA]),
        Column::numbers("b", vec![NA, NA, 1.0, 0.0, NA]),
        Column::text("g", [Some("u"), None, Some("v"), Some("u"), Some("w")]),
        Column::text("h", [Some("u"), Some("t"), Some("w"), None, Some("w")]),
    ]);
    for (text, expected) in [
        ("a & b", [NA, 0.0, NA, 0.0, NA]),
        ("a | b", [1.0, NA, 1.0, NA, NA]),
        ("!a", [0.0, 1.0, NA, NA, NA]),
        ("a != 1", [0.0, 1.0, NA, NA, NA]),
        ("ifelse(a, 2, b)", [2.0, NA, NA, NA, NA]),
        ("pmax(0.5, a)", [1.0, 0.5, NA, NA, NA]),
        ("a > mean(a, na.rm = TRUE)", [1.0, 0.0, NA, NA, NA]),
        ("a %in% c(0, 2)", [0.0, 1.0, 0.0, 0.0, 0.0]),
        ("is.na(a) + 2*is.na(g)", [0.0, 2.0, 1.0, 1.0, 1.0]),
        ("g != 'u'", [0.0, NA, 1.0, 0.0, 1.0]),
        ("'uu' < g", [0.0, NA, 1.0, 0.0, 1.0]),
        ("g == h", [1.0, NA, 0.0, NA, 1.0]),
        ("g %in% c('u', 'w')", [1.0, 0.0, 0.0, 1.0, 1.0]),
    ] {
        let column = evaluate(&text.parse().unwrap(), &table).unwrap();
        let found = column.as_numbers().unwrap();
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{text}");
    }
}

#[test]
fn a_factor_response_has_its_levels_in_order_of_value() {
    let column = evaluate(&"factor(k)".parse().unwrap(), &sample()).unwrap();
    let factor = column.as_factor().unwrap();
    assert_eq!(*factor.levels, ["-1", "2", "10"]);
    assert_eq!((factor.get(0), factor.get(8)), (Some("10"), Some("-1")));
}

#[test]
fn comparisons_with_text_are_hoisted() {
    let text = "ifelse(g == 'a' & mu > 0, x, g=='a') + (h %in% c('v'))";
    let (rest, columns) = hoist_text(&text.parse().unwrap(), &sample()).unwrap();
    assert_eq!(rest.names(), ["g == \"a\"", "mu", "x", "h %in% c(\"v\")"]);
    let first_rows: Vec<_> = columns
        .iter()
        .map(|c| &c.as_numbers().unwrap()[..3])
        .collect();
    assert_eq!(first_rows, [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
}

#[test]
fn a_value_on_a_break_falls_in_the_bin_that_is_closed_there() {
    let x = table([Column::numbers("x", vec![0.0, 0.5, 1.0, 1.5, 2.0])]);
    for (rest, expected) in [
        ("c(-1, 1, 2)", [0, 0, 0, 1, 1]),
        ("c(0, 1, 3), right = FALSE", [0, 0, 1, 1, 1]),
        ("c(0, 1, 2), include.lowest = TRUE", [0, 0, 0, 1, 1]),
        (
            "c(0, 1, 2), right = FALSE, include.lowest = TRUE",
            [0, 0, 1, 1, 1],
        ),
    ] {
        let call = format!("cut(x, {rest})");
        let bins = evaluate(&call.parse().unwrap(), &x).unwrap();
        assert_eq!(*bins.as_factor().unwrap().codes, expected, "{call}");
    }
}

#[test]
fn a_knot_on_a_boundary_moves_an_eighth_of_the_way_to_the_next() {
    // The quartiles are 0, 4 and 12.
    let x = [0.0, 0.0, 0.0, 1.0, 4.0, 7.0, 12.0, 12.0, 12.0];
    let x = table([Column::numbers("x", x.into())]);
    assert_eq!(
        rows(&learn("~ ns(x, df = 4)", &x), &x),
        rows(&learn("~ ns(x, knots = c(0.5, 4, 11))", &x), &x)
    );
}
