//! What a tobit model of married women's hours of work implies.

use mle_infer::{Model, Role, families::Tobit};
use mle_sim::{Effects, SimulatedKind, Simulation};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fit = Model::new(Tobit, "hours ~ educ + exper + I(exper^2) + age + kidslt6")
        .with(Role::Left, 0.0)
        .fit_file(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../fixtures/mroz.csv"
        ))?;
    let shown = |number: Option<f64>| number.map_or("none".to_owned(), |x| format!("{x:.1}"));

    for quantity in ["expected", "latent"] {
        let effects = Effects::of(&fit).quantity(quantity).run()?;
        println!("Average effects on: {}", effects.label);
        for effect in effects.effects {
            let (estimate, error) = (shown(effect.estimate), shown(effect.std_error));
            println!("  {:8} {estimate:>7} ({error})", effect.variable);
        }
    }

    let curve = Simulation::of(&fit).vary("educ=8:16:2").run()?;
    println!("{} by education", curve.label);
    for point in curve.quantities {
        if point.quantity == SimulatedKind::Expected {
            let [estimate, low, high] =
                [point.estimate, point.conf_low, point.conf_high].map(shown);
            println!("  {}: {estimate} [{low}, {high}]", point.at);
        }
    }
    Ok(())
}
