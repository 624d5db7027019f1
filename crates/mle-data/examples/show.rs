//! Prints every value of a file as it was read: `cargo run --example show -- FILE`.

use mle_data::{Table, Values};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: show FILE")?;
    let table = Table::read(path).map_err(|error| error.to_string())?;
    for note in table.notes() {
        eprintln!("note: {note}");
    }
    let mut names = table.header().to_vec();
    names.sort();
    for name in names {
        let column = table.column(&name).map_err(|error| error.to_string())?;
        match column.values() {
            Values::Numbers(numbers) => println!("{name}: numbers {numbers:?}"),
            Values::Logical(truths) => println!("{name}: logical {truths:?}"),
            Values::Text(factor) => {
                let texts: Vec<_> = (0..table.rows()).map(|row| factor.get(row)).collect();
                println!("{name}: text {texts:?}");
            }
        }
    }
    Ok(())
}
