"""Maximum likelihood: fits, tests, simulated quantities, tables and plots.

Each command of `mle` is a function here, and each option a keyword. Those that ask a model a
question are also methods of a `Fit`.

>>> import mle
>>> fit = mle.fit("probit", "inlf ~ educ + exper", mle.example("mroz"))
>>> fit.test("exper = 0")["tests"][0]["df"]
1
"""

from . import _commands, _mle
from ._commands import *  # noqa: F403
from ._errors import Error, FitWarning, InputError, InternalError, NoEstimate
from ._fit import Fit, load
from ._results import Figure, Result

__version__ = _mle.VERSION
__all__ = [
    "Error",
    "Figure",
    "Fit",
    "FitWarning",
    "InputError",
    "InternalError",
    "NoEstimate",
    "Result",
    "load",
]
__all__ += _commands.__all__
