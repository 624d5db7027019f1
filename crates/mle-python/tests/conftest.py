import json
import math
import subprocess
import sys
from pathlib import Path

import mle
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "fixtures"
WORK = "inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6"


def read(name):
    return pd.read_csv(FIXTURES / name)


def command(*arguments):
    """The JSON of the `mle` command that the wheel installs."""
    program = Path(sys.executable).with_name("mle")
    ran = subprocess.run([program, *map(str, arguments), "--json"], capture_output=True, check=True)
    return json.loads(ran.stdout)


def assert_agree(found, expected, tolerance=0.0, ignored=("seconds",), at=""):
    """Compares two JSON values throughout."""
    if isinstance(expected, dict):
        assert found.keys() - ignored == expected.keys() - ignored, at
        for key in expected.keys() - ignored:
            assert_agree(found[key], expected[key], tolerance, ignored, f"{at}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_agree(*pair, tolerance, ignored, f"{at}[{index}]")
    elif isinstance(expected, float) and found is not None:
        assert math.isclose(found, expected, rel_tol=tolerance, abs_tol=tolerance), at
    else:
        assert found == expected, at


def terms(fit):
    return [own["term"] for own in fit["coefficients"]]


def simulated(rows, seed=1):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    group = random.choice(["north", "south", "west"], rows)
    index = 0.2 + 0.5 * x - 0.3 * z + 0.4 * (group == "south")
    return pd.DataFrame(
        {
            "y": (index + random.logistic(size=rows) > 0).astype(float),
            "count": random.poisson(np.exp(index)),
            "level": index + random.normal(size=rows),
            "x": x,
            "z": z,
            "group": group,
            "school": random.integers(0, 200, rows),
            "weight": random.integers(1, 4, rows),
        }
    )


@pytest.fixture(scope="session")
def mroz():
    return read("mroz.csv")


@pytest.fixture(scope="session")
def work(mroz):
    return mle.fit("probit", WORK, mroz)
