//! Features meet at random. Every mix is right or clearly refused, in the fit and in each later command.
//!
//! `MLE_MIXES=0..500 cargo test -p mle-cli mixes` draws more of them.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::Value;

use crate::run::Folder;

/// A family with its response and options, and its log-density if that is short.
struct Family {
    name: &'static str,
    response: &'static str,
    options: &'static str,
    /// The equation that is asked about.
    equation: &'static str,
    custom: Option<(&'static str, &'static str)>,
}

const fn family(name: &'static str, response: &'static str, options: &'static str) -> Family {
    Family {
        name,
        response,
        options,
        equation: "mean",
        custom: None,
    }
}

impl Family {
    const fn spelt(self, density: &'static str, equations: &'static str) -> Self {
        Self {
            custom: Some((density, equations)),
            ..self
        }
    }

    const fn about(self, equation: &'static str) -> Self {
        Self { equation, ..self }
    }
}

const FAMILIES: [Family; 24] = [
    family("normal", "y", ""),
    family("student", "heavy", ""),
    family("logit", "yes", "").spelt("yes*mean - log1p(exp(mean))", ""),
    family("probit", "yes", "").spelt("log_pnorm((2*yes - 1)*mean)", ""),
    family("cloglog", "yes", ""),
    family("poisson", "count", "").spelt("count*mean - exp(mean) - lfactorial(count)", ""),
    family("poisson", "time", "--quasi"),
    family("negbin", "count", ""),
    family("zip", "count", ""),
    family("hurdle-poisson", "count", ""),
    family("truncated-poisson", "I(count + 1)", ""),
    family("gamma", "time", ""),
    family("beta", "plogis(y)", ""),
    family("gumbel", "y", "")
        .spelt(
            "-s - (y - location)/exp(s) - exp((location - y)/exp(s))",
            "--eq 's ~ 1'",
        )
        .about("location"),
    family("tobit", "pmax(y, 0)", "--left 0"),
    family("ologit", "grade", ""),
    family("oprobit", "grade", "--nominal v"),
    family("mlogit", "grade", "").about("1"),
    family("weibull", "time", "--event ended --entry entered"),
    family("gompertz", "time", "--event ended"),
    family("cox", "ceiling(5*time)", "--event ended"),
    family("heckman", "y", "--selection 'ended ~ v + z'"),
    family("biprobit", "yes", "--second 'ended ~ v'"),
    family("ivprobit", "yes", "--endogenous 'z ~ d + x + h + v'"),
];

#[derive(Clone, Copy, PartialEq)]
enum Weights {
    None,
    Frequency,
    Sampling,
    Survey,
}

/// One of several ways to write the same problem down.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Plain,
    /// With the rows and terms in another order, other units, another base level and larger weights.
    Disguised,
    /// With each row as often as its frequency.
    Repeated,
    Custom,
}

const GROUPS: usize = 36;
const ROWS: usize = 12 * GROUPS;
const SETS: usize = 3;
const RANDOM: &str = " + (1 | g)";

#[derive(Clone)]
struct Row {
    group: usize,
    x: f64,
    d: bool,
    level: usize,
    frequency: usize,
    set: usize,
    /// The cells that no way changes.
    rest: String,
}

impl Row {
    const HEADER: &str =
        "g,c,stratum,w,x,d,h,f,set,z,v,o,y,heavy,yes,count,grade,time,entered,ended\n";

    fn weight(&self) -> f64 {
        1.0 + (self.group % 5) as f64 / 3.0
    }

    fn line(&self, way: Way) -> String {
        let Self {
            group,
            frequency,
            set,
            rest,
            ..
        } = self;
        let (weight, x, levels) = match way {
            Way::Disguised => (7e3 * self.weight(), 1e3 * self.x + 2e4, ["r", "q", "p"]),
            _ => (self.weight(), self.x, ["a", "b", "c"]),
        };
        let (d, h) = (u8::from(self.d), levels[self.level]);
        format!(
            "{group},{},{},{weight},{x},{d},{h},{frequency},{set},{rest}\n",
            group % 18,
            group % 3
        )
    }
}

fn stream(seed: u64, purpose: u64) -> Pcg64 {
    Pcg64::seed_from_u64(3 * seed + purpose)
}

fn draw_rows(seed: u64, sets: usize) -> Vec<Row> {
    let mut rng = stream(seed, 1);
    let mut noise = move || (0..3).map(|_| rng.random_range(-1.0..1.0)).sum::<f64>();
    let effects = [(); GROUPS].map(|()| 0.6 * noise());
    let mut rows = Vec::new();
    for row in 0..ROWS {
        let [x, d, z, v, o, error, luck, size] = [(); 8].map(|()| noise());
        let (group, level, z, o) = (row % GROUPS, row % 7 % 3, z + 0.7 * v, 0.1 * o);
        let y = effects[group] + 0.3 * (x + f64::from(d > 0.0) + level as f64) + 0.2 * z + error;
        let (time, heavy) = ((0.5 * y).exp(), y + error.powi(3));
        let count = (f64::from(luck > -0.7) * (0.6 + 0.5 * y + 0.4 * size).exp()).floor();
        let [yes, ended] = [y > 0.4, luck + 0.7 * v + 0.3 * error > -0.6].map(u8::from);
        let (grade, entered) = (
            y.round().clamp(0.0, 2.0) + 0.0,
            time * (0.2 * size).max(0.0),
        );
        let rest =
            format!("{z},{v},{o},{y},{heavy},{yes},{count},{grade},{time},{entered},{ended}");
        rows.extend((1..=sets).map(|set| Row {
            group,
            x: if sets > 1 && row % 5 == 0 { noise() } else { x },
            d: d > 0.0,
            level,
            frequency: 1 + usize::from(row % 11 == 0),
            set,
            rest: rest.clone(),
        }));
    }
    rows
}

fn file_of(rows: &[Row], way: Way) -> String {
    rows.iter()
        .fold(Row::HEADER.to_owned(), |text, row| text + &row.line(way))
}

struct Mix {
    seed: u64,
    family: &'static Family,
    weights: Weights,
    /// Terms beside the regressors.
    grouping: &'static str,
    offset: &'static str,
    errors: &'static str,
    is_constrained: bool,
    is_imputed: bool,
    rows: Vec<Row>,
}

/// What each command gave: the numbers that no way may change, or the status of its refusal.
type Answers = Vec<(String, Result<Vec<Option<f64>>, i32>)>;

impl Mix {
    fn draw(seed: u64) -> Self {
        use Weights::{Frequency, Sampling, Survey};
        let rng = &mut stream(seed, 0);
        let weights = *[Weights::None, Frequency, Frequency, Sampling, Survey]
            .choose(rng)
            .unwrap();
        let errors = ["", "", "", "--vcov robust", "--vcov opg", "--cluster c"]
            .choose(rng)
            .unwrap();
        let is_imputed = rng.random_bool(0.2);
        Self {
            seed,
            family: FAMILIES.choose(rng).unwrap(),
            weights,
            grouping: ["", "", RANDOM, " + fe(g)"].choose(rng).unwrap(),
            offset: ["", "", " + offset(o)"].choose(rng).unwrap(),
            errors: if weights == Survey { "" } else { errors },
            is_constrained: rng.random_bool(0.25),
            is_imputed,
            rows: draw_rows(seed, if is_imputed { SETS } else { 1 }),
        }
    }

    /// The command that fits these regressors.
    fn fit(&self, way: Way, regressors: &str) -> String {
        let Family {
            name,
            response,
            options,
            equation,
            custom,
        } = self.family;
        let terms = [regressors, self.grouping, self.offset].concat();
        let mut command = match custom.filter(|_| way == Way::Custom) {
            Some((density, more)) => {
                format!("fit custom --eq '{equation} ~ {terms}' {more} '({density})'")
            }
            None => format!("fit {name} '{response} ~ {terms}' {options}"),
        };
        command += match self.weights {
            Weights::Frequency if way != Way::Repeated => " data.csv --frequency-weights f ",
            Weights::Sampling => " data.csv --sampling-weights w ",
            Weights::Survey => " data.csv --sampling-weights w --strata stratum --psu g ",
            _ => " data.csv ",
        };
        command += self.errors;
        if self.is_constrained {
            command += &format!(" --constrain '[{equation}]z = 0.2'");
        }
        command
            + if self.is_imputed {
                " --imputation set"
            } else {
                ""
            }
    }

    fn folder(&self, way: Way) -> Folder {
        let mut rows = self.rows.clone();
        match way {
            Way::Disguised => rows.shuffle(&mut stream(self.seed, 2)),
            Way::Repeated => {
                rows.extend(self.rows.iter().filter(|row| row.frequency == 2).cloned())
            }
            Way::Plain | Way::Custom => {}
        }
        let folder = Folder::new();
        folder.write("data.csv", file_of(&rows, way));
        folder.write("new.csv", file_of(&self.rows[..2], way));
        folder
    }

    fn answers(&self, way: Way, folder: &Folder) -> Answers {
        let (regressors, fewer) = match way {
            Way::Disguised => ("h + x + z + d", "x + z + d"),
            _ => ("d + z + x + h", "d + z + x"),
        };
        let of = self.family.equation;
        let both: &[&str] = &["estimate", "std_error"];
        // The pseudo-likelihood is on the scale of the weights.
        let is_weighted = matches!(self.weights, Weights::Sampling | Weights::Survey);
        let totals: &[&str] = if is_weighted {
            &["nobs"]
        } else {
            &["nobs", "loglik"]
        };
        let mut questions = vec![
            (self.fit(way, regressors) + " --save full.json", totals),
            (format!("derive full.json 'exp([{of}]d)'"), both),
            (
                format!("test full.json '[{of}]x = 0'"),
                &["statistic", "p_value"],
            ),
            ("test full.json --term h".into(), &["statistic", "df"]),
            (
                format!("profile full.json '[{of}]d'"),
                &["conf_low", "conf_high"],
            ),
            (self.fit(way, fewer) + " --save fewer.json", totals),
            ("compare fewer.json full.json".into(), &["statistic", "df"]),
            ("table fewer.json full.json".into(), &["nobs"]),
        ];
        // A density alone says nothing of means.
        if way != Way::Custom {
            // Cox's default is a ratio to the row of zeros, which moves with the units.
            let quantity = if self.family.name == "cox" {
                "--quantity 'survival(5)'"
            } else {
                ""
            };
            questions.extend([
                (format!("effects full.json d z {quantity}"), both),
                (format!("predict full.json --new new.csv {quantity}"), both),
                (
                    format!("sim full.json --set d=0 --versus d=1 --draws 20 {quantity}"),
                    &["estimate"],
                ),
                (
                    "survival full.json --set d=1 --times 1,3".into(),
                    &["estimate"],
                ),
                ("groups full.json".into(), &[]),
                ("diagnose full.json --folds 2".into(), &[]),
            ]);
        }
        let mut answers = Answers::new();
        for (command, keys) in questions {
            let mut answer = ask(folder, &command);
            // The score test uses the expected information, which a density alone does not give.
            if let Ok(json) = &mut answer
                && let Some(Value::Array(tests)) = json.get_mut("tests")
                && self.family.custom.is_some()
            {
                tests.retain(|own| own["test"] != "lm");
            }
            let answer = answer.map(|json| numbers(&json, keys));
            let is_last = answer.is_err() && answers.is_empty();
            answers.push((command, answer));
            if is_last {
                break;
            }
        }
        answers
    }

    /// The effect of `d`, and the average difference of the predictions with and without it.
    fn effect_and_difference(&self, folder: &Folder) -> Option<(f64, f64)> {
        let effect = &ask(folder, "effects full.json d").ok()?["effects"][0];
        let weight = |row: &Row| match self.weights {
            Weights::None => 1.0,
            Weights::Frequency => row.frequency as f64,
            Weights::Sampling | Weights::Survey => row.weight(),
        };
        let average = |d: bool| {
            let rows = Vec::from_iter(self.rows.iter().map(|row| Row { d, ..row.clone() }));
            folder.write("new.csv", file_of(&rows, Way::Plain));
            let random = if self.grouping == RANDOM {
                "--random marginal"
            } else {
                ""
            };
            let found = ask(folder, &format!("predict full.json --new new.csv {random}")).ok()?;
            let own = (found["predictions"].as_array()?.iter())
                .filter(|own| own["outcome"] == effect["outcome"]);
            let terms = own
                .zip(&rows)
                .map(|(own, row)| Some(own["estimate"].as_f64()? * weight(row)));
            Some(terms.sum::<Option<f64>>()? / rows.iter().map(weight).sum::<f64>())
        };
        Some((
            effect["estimate"].as_f64()?,
            average(true)? - average(false)?,
        ))
    }

    /// Whether the mix could be fitted, and where its answers disagree.
    fn check(&self) -> (bool, Vec<String>) {
        // Quadrature is refined only until nothing moves by a thousandth of a standard error.
        let tolerance = if self.grouping == RANDOM { 1e-3 } else { 1e-5 };
        let agree = |a: f64, b: f64| (a - b).abs() <= tolerance * (a.abs() + 0.01);
        let folder = self.folder(Way::Plain);
        let (plain, mut faults) = (self.answers(Way::Plain, &folder), Vec::new());
        let ways = [
            Some(Way::Disguised),
            (self.weights == Weights::Frequency).then_some(Way::Repeated),
            self.family.custom.map(|_| Way::Custom),
        ];
        for way in ways.into_iter().flatten() {
            for ((_, expected), (command, found)) in
                plain.iter().zip(self.answers(way, &self.folder(way)))
            {
                let is_same = match (expected, &found) {
                    (Ok(a), Ok(b)) if a.len() == b.len() => (a.iter().zip(b))
                        .all(|(&a, &b)| a.zip(b).map_or(a == b, |(a, b)| agree(a, b))),
                    _ => *expected == found,
                };
                if !is_same {
                    faults.push(format!(
                        "{way:?}, {command}: {found:?} against {expected:?}"
                    ));
                }
            }
        }
        let is_fitted = plain[0].1.is_ok();
        if is_fitted && !self.is_imputed {
            let pair = self
                .effect_and_difference(&folder)
                .filter(|&(a, b)| !agree(a, b));
            faults.extend(pair.map(|pair| format!("an effect and a difference: {pair:?}")));
        }
        let place = format!("seed {}, {}", self.seed, plain[0].0);
        (
            is_fitted,
            faults
                .iter()
                .map(|fault| format!("{place}\n  {fault}"))
                .collect(),
        )
    }
}

/// A command's JSON, or the status of a refusal that gives its reason.
fn ask(folder: &Folder, command: &str) -> Result<Value, i32> {
    let ended = folder.run(&format!("{command} --json"));
    match ended.status {
        0 => Ok(serde_json::from_str(&ended.stdout).unwrap()),
        2 | 3 if ended.stderr.contains("error: ") && !ended.stderr.contains("Usage:") => {
            println!("refused: {command}: {}", ended.stderr.replace('\n', " "));
            Err(ended.status)
        }
        status => panic!("mle {command} ended with {status}: {}", ended.stderr),
    }
}

/// The values under some keys, at any depth.
fn numbers(json: &Value, keys: &[&str]) -> Vec<Option<f64>> {
    let of_field = |(key, own): (&String, &Value)| match key.as_str() {
        "warnings" => Vec::new(),
        key if keys.contains(&key) => vec![own.as_f64()],
        _ => numbers(own, keys),
    };
    match json {
        Value::Array(list) => list.iter().flat_map(|own| numbers(own, keys)).collect(),
        Value::Object(fields) => fields.iter().flat_map(of_field).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn every_mix_is_right_or_refused() {
    let seeds = std::env::var("MLE_MIXES").unwrap_or("0..16".into());
    let (first, end) = seeds.split_once("..").expect("seeds such as 0..500");
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let (fitted, faults): (Vec<_>, Vec<_>) = seeds.map(|seed| Mix::draw(seed).check()).unzip();
    let (count, faults) = (fitted.iter().filter(|&&own| own).count(), faults.concat());
    println!("{count} of {} mixes were fitted", fitted.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(2 * count > fitted.len());
}
