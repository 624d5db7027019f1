//! Prints the first rows of a formula's design matrix.
//!
//! `cargo run -p mle-data --example design -- "inlf ~ educ * factor(city)" fixtures/mroz.csv`

use mle_data::{Formula, Intercept, Table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [formula, path] = &arguments[..] else {
        return Err("usage: design FORMULA DATA".into());
    };
    let table = Table::read(path)?;
    for part in Formula::parse(formula)?.parts() {
        let terms = part.expand(table.header(), &[])?;
        let recipe = terms.learn(&table, Intercept::AsWritten)?;
        let design = recipe.build(&table)?;
        println!("{:?}", recipe.names());
        for row in 0..table.rows().min(5) {
            println!("{:.3?}", design.row(row));
        }
    }
    Ok(())
}
