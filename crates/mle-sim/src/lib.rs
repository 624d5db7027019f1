//! What a fitted model implies: predictions, effects, simulations, studies and posteriors.
