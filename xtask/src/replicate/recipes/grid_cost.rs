use std::sync::mpsc::channel;

use mle_optim::{Bounds, Error, Grid, Optimizer, Search, from_fn};

/// Every point at which a grid search of the unit cube calls `function`.
pub fn visits(
    function: impl Fn(&[f64]) -> f64 + Sync,
    dimension: usize,
    zooms: usize,
) -> Result<Vec<Vec<f64>>, Error> {
    let (log, visited) = channel();
    let logged = from_fn(dimension, |x| {
        log.send(x.to_vec()).ok();
        function(x)
    });
    let cube = Search::from(vec![0.5; dimension]).within(Bounds::cube(dimension, 0.0, 1.0)?);
    Grid::default().maximize(&logged, &cube.max_iterations(zooms))?;
    Ok(visited.try_iter().collect())
}
