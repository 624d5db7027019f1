"""Not run: the type checker must accept these calls, and reject those that it is told to ignore."""

from typing import assert_type

import mle

fit = mle.fit("probit", "y ~ x", {"y": [0, 1], "x": [1, 2]}, cluster=["a", "b"], level=0.9)
assert_type(fit, mle.Fit)
assert_type(fit.sim(vary={"x": range(3)}).plot(title="A", xlim=(0, 1)), mle.Figure)
assert_type(mle.table(fit, "other.json", names=["A", "B"]), mle.Result)
fit.effects(levle=0.9)  # type: ignore[call-arg]
fit.sim(draws="many")  # type: ignore[arg-type]
