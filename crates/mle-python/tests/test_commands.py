"""Each function gives what its command gives."""

import inspect
import pickle
import re
import warnings
from pathlib import Path

import mle
import pytest
from conftest import FIXTURES, WORK, assert_agree, command, read
from mle import _stubs

pytestmark = pytest.mark.filterwarnings("ignore::mle.FitWarning")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "work.json"
    command("fit", "probit", WORK, FIXTURES / "mroz.csv", "--save", path)
    return path


def test_the_probit_is_wooldridges(work):
    # Introductory Econometrics, table 17.1.
    table = work.to_pandas().set_index("term")
    assert table.loc["educ", ["estimate", "std_error"]].round(3).tolist() == [0.131, 0.025]
    assert round(work["loglik"], 2) == -401.30


@pytest.mark.parametrize(
    ("family", "formula", "file", "keywords", "flags"),
    [
        ("tobit", "hours ~ educ", "mroz.csv", {"left": 0, "level": 0.9}, "--left 0 --level 0.9"),
        ("logit", "inlf ~ educ", "mroz.csv", {"cluster": ["age", "educ"]}, "--cluster age,educ"),
        ("logit", "inlf ~ educ", "mroz.csv", {"firth": True, "reml": False}, "--firth"),
        ("normal", "lwage ~ educ", "mroz.csv", {"where": "age>40"}, "--where age>40"),
        ("normal", "hours ~ educ + (1 | age)", "mroz.csv", {"reml": True}, "--reml"),
        ("poisson", "kidsge6 ~ educ + fe(age)", "mroz.csv", {"vcov": "robust"}, "--vcov robust"),
        ("oprobit", "kidslt6 ~ age", "mroz.csv", {"levels": [3, 2, 1, 0]}, "--levels 3,2,1,0"),
        ("cox", "durat ~ priors", "recid.csv", {"event": "returned"}, "--event returned"),
        ("custom", "-(hours/1000 - m)^2", "mroz.csv", {"eq": {"m": "educ"}}, "--eq m~educ"),
    ],
)
def test_a_fit_to_a_frame_is_the_commands(family, formula, file, keywords, flags):
    expected = command("fit", family, formula, FIXTURES / file, *flags.split())
    found = mle.fit(family, formula, read(file), **keywords).to_dict()
    assert_agree(found, expected, ignored=("seconds", "formula", "equations"))


@pytest.mark.parametrize(
    ("name", "given", "keywords", "typed"),
    [
        ("show", (), {"keep": "educ"}, "--keep educ"),
        ("test", ("exper=0",), {}, "exper=0"),
        ("test", (), {"term": ["exper", "age"]}, "--term exper --term age"),
        ("derive", ("-exper/educ",), {"level": 0.9}, "-exper/educ --level 0.9"),
        ("profile", ("educ", "age"), {}, "educ age"),
        ("predict", (), {}, ""),
        ("effects", (["educ", "age"],), {"by": "city"}, "educ age --by city"),
        ("sim", (), {"vary": {"educ": range(8, 18)}}, "--vary educ=8:17"),
        ("sim", (), {"set": {"age": 40}, "versus": "age=50"}, "--set age=40 --versus age=50"),
        ("diagnose", (), {"folds": 2}, "--folds 2"),
        ("posterior", (), {"prior": {"*": "normal(0,1)"}, "chains": 1, "draws": 200, "warmup": 200},
         "--prior *~normal(0,1) --chains 1 --draws 200 --warmup 200"),
        ("table", (), {"names": ["A"], "ratios": False}, "--names A"),
    ],
)  # fmt: skip
def test_a_method_is_the_command(work, saved, name, given, keywords, typed):
    expected = command(name, saved, *typed.split())
    result = getattr(work, name)(*given, **keywords)
    assert_agree(result.to_dict(), expected, 1e-12, ignored=("seconds", "streamed", "message"))
    assert len(result.to_pandas()) == len(result.to_polars()) > 0
    assert "<table" in result._repr_html_()
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.to_dict()) == (repr(result), result.to_dict())
    assert copy.to_pandas().equals(result.to_pandas())


def test_commands_of_several_models_or_none(work, mroz, saved, tmp_path):
    small = mle.fit("probit", "inlf ~ educ", mroz)
    (test,) = mle.compare(small, saved)["tests"]
    assert test["statistic"] == pytest.approx(2 * (work["loglik"] - small["loglik"]))
    assert "Small, plain" in str(mle.table([small, work], names=["Small, plain", "Large"]))
    assert "toprule" in small.table(work).to_latex()
    assert mle.describe(mroz)["rows"] == 753
    assert "probit" in str(mle.families())
    assert mle.example("mroz").to_pandas().shape == mroz.shape
    study = tmp_path / "study.toml"
    study.write_text(
        'sizes = [50]\nregressors.x = "normal(0, 1)"\n[truth]\nfamily = "normal"\n'
        'formula = "y ~ x"\nvalues = { "(Intercept)" = 0, x = 1, sigma = 1 }'
    )
    expected = command("study", study, "--replicates", 20)
    assert_agree(mle.study(study, replicates=20).to_dict(), expected)


def test_models_pass_between_python_and_the_command(work, mroz, saved, tmp_path):
    work.save(path := tmp_path / "own.json")
    expected = work.effects().to_dict()
    assert_agree(command("effects", path, "--data", FIXTURES / "mroz.csv"), expected)
    for fit in (mle.load(saved), mle.load(path, data=mroz), pickle.loads(pickle.dumps(work))):
        assert_agree(fit.effects().to_dict(), expected)
        assert repr(fit) == repr(work)
    with pytest.raises(mle.InputError, match="name its data with `data`"):
        mle.load(path).effects()
    for fit, data in ((mle.load(path, data=mroz[1:]), None), (work, mroz.assign(age=40))):
        with pytest.raises(mle.InputError, match="have changed"):
            fit.effects(data=data)


def test_figures(work, tmp_path):
    figure = work.sim(vary="educ").plot(title="<Work>", xlim=(8, None), plot_size=(5, 3))
    assert "&lt;Work&gt;" in figure._repr_svg_() and figure.png.startswith(b"\x89PNG")
    work.plot(tmp_path / "later.pdf")
    assert (tmp_path / "later.pdf").read_bytes().startswith(b"%PDF")
    predictions = work.predict(plot=(at_once := tmp_path / "at_once.svg"))
    at_once.unlink()
    assert predictions.plot().svg.startswith("<svg") and not at_once.exists()
    with pytest.raises(mle.InputError, match="no plot"):
        work.test("age = 0").plot()


def test_errors_name_keywords(mroz):
    for keywords, message in [
        ({"two_step": True}, "`two_step`"),
        ({"weights": "age"}, "`frequency_weights` for counts"),
        ({"seed": -1}, "for `seed`"),
        ({"clusters": "age"}, "did you mean `cluster`"),
        ({"cluster": mroz.age}, "name of a column"),
        ({"firth": "no"}, "True or False"),
        ({"delimiter": ";"}, "how to read a file"),
    ]:
        with pytest.raises(mle.InputError, match=message) as caught:
            mle.fit("probit", "inlf ~ educ", mroz, **keywords)
        assert "--" not in str(caught.value)
    with pytest.raises(mle.InputError, match="did you mean `educ`") as caught:
        mle.fit("probit", "inlf ~ edc", mroz)
    assert str(pickle.loads(pickle.dumps(caught.value))).endswith("inlf ~ edc\n           ^^^")
    with pytest.raises(mle.NoEstimate):
        mle.fit("normal", "educ ~ I(2*educ)", mroz)


def test_warnings_point_at_the_caller(mroz):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = mle.fit("normal", "lwage ~ educ", mroz)
        repr(fit), fit.to_dict()
    (warning,) = caught
    assert (warning.category, warning.filename) == (mle.FitWarning, __file__)
    assert fit.warnings == [str(warning.message)] and "325" in fit.warnings[0]


def test_signatures_and_docstrings():
    assert list(inspect.signature(mle.fit).parameters)[:3] == ["family", "formula", "data"]
    assert "two_step\n    For heckman" in mle.fit.__doc__
    assert not any(re.search(r"--\w", getattr(mle, name).__doc__) for name in mle.__all__)


def test_the_stubs_are_current():
    stubs = Path(mle.__file__).with_name("_commands.pyi").read_text(encoding="utf-8")
    assert stubs == _stubs.stubs(), "run `crates/mle-python/check --write-stubs`"
