"""Time whole tasks beside their peers, in one run. Our figure is always the whole process."""
import sys
import time
from pathlib import Path

from race import HERE, HOME, simulate
from timing import REPOSITORY, main, row, run

MROZ = REPOSITORY / "fixtures/mroz.csv"
TERMS = "nwifeinc educ exper expersq age kidslt6 kidsge6".split()
RSCRIPT = HOME / "r/bin/Rscript"


def results(command):
    """A peer's `RESULT name seconds value` lines, by name."""
    lines = (line.split() for line in run(command, 1).stdout.splitlines() if line.startswith("RESULT"))
    return {name: (float(seconds), float(value)) for _, name, seconds, value in lines}


def compare(name, ours, theirs, tolerance):
    """Prints two (seconds, value) pairs, and stops if the values disagree."""
    row(name, ours[0], theirs[0], f"{theirs[0] / ours[0]:.1f}x", ours[1], theirs[1])
    if abs(ours[1] / theirs[1] - 1) > tolerance:
        sys.exit(f"{name}: the answers disagree")


def of_educ(rows, key):
    return next(entry[key] for entry in rows if entry["term"] == "educ")


def process(args):
    """The Mroz probit, beside gretlcli (seconds: ours, theirs; ratio; value: ours, theirs)"""
    Path("p.inp").write_text(f'set verbose off\nopen "{MROZ}" --quiet\nprobit inlf const {" ".join(TERMS)}\nprintf "%.10f\\n", $coeff(educ)\n')
    fit = [args.mle, "fit", "probit", "inlf ~ " + " + ".join(TERMS), MROZ]
    gretl = run(["gretlcli", "-b", "p.inp"], 30)
    theirs = next(float(line) for line in gretl.stdout.splitlines() if line.startswith("0."))
    compare("process", (run(fit, 30).seconds, of_educ(run([*fit, "--json"]).json["coefficients"], "estimate")), (gretl.seconds, theirs), 1e-6)


def inference(args):
    """The Mroz tobit's profiles and 1,000 bootstrap refits, beside bbmle and survreg"""
    theirs = results([RSCRIPT, HERE / "inference.R", MROZ])
    fit = [args.mle, "fit", "tobit", "hours ~ " + " + ".join(TERMS), MROZ, "--left", "0", "--json"]
    run([*fit, "--save", "m.json"], 1)
    profile = run([args.mle, "profile", "m.json", "--json"], 10)
    compare("profile", (profile.seconds, of_educ(profile.json["intervals"], "conf_low")), theirs["profile"], 1e-3)
    bootstrap = run([*fit, "--vcov", "bootstrap", "--replicates", "1000"])
    compare("bootstrap", (bootstrap.seconds, of_educ(bootstrap.json["coefficients"], "std_error")), theirs["bootstrap"], 0.15)


def study(args):
    """The censoring study's 1,000 tobit fits with their data, beside R and gretl"""
    ours = run([args.mle, "study", HERE / "censoring.toml", "--json"])
    slope = next(entry["mean"]["value"] for entry in ours.json["performance"] if entry["parameter"] == "x")
    for peer, command in [("R", [RSCRIPT, HERE / "censoring.R"]), ("gretl", ["gretlcli", "-b", HERE / "censoring.inp"])]:
        compare(f"study, {peer}", (ours.seconds, slope), results(command)["censoring"], 0.02)


def effects(args):
    """Average marginal effects of a large logit, beside statsmodels' get_margeff alone"""
    import statsmodels.api as sm

    table = simulate("logit", args.large, 19, 1)
    table.write_csv("d.csv")
    run([args.mle, "fit", "logit", "y ~ .", "d.csv", "--save", "m.json"], 1)
    ours = run([args.mle, "effects", "m.json", "--json"])
    fit = sm.Logit(table["y"].to_numpy(), sm.add_constant(table.drop("y").to_numpy())).fit(disp=0)
    began = time.perf_counter()
    theirs = fit.get_margeff().margeff[0]
    compare("effects", (ours.seconds, ours.json["effects"][0]["estimate"]), (time.perf_counter() - began, float(theirs)), 1e-6)


if __name__ == "__main__":
    main({task.__name__: task for task in (process, inference, study, effects)}, __doc__)
