"""Runs `mle` and other programs for the benchmarks, and prints aligned rows."""
import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from race import ENV

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass
class Run:
    """One whole process."""

    seconds: float
    stdout: str

    @property
    def json(self):
        return json.loads(self.stdout)


def run(command, times=3):
    """The fastest of a few runs of a command that must succeed."""
    runs = []
    while len(runs) < times and sum(done.seconds for done in runs) < 5:
        with tempfile.TemporaryFile("w+") as out:
            began = time.perf_counter()
            done = subprocess.run([*map(str, command)], stdout=out, stderr=subprocess.PIPE, text=True, env=ENV)
            seconds = time.perf_counter() - began
            if done.returncode:
                raise RuntimeError(f"{command[1:3]}: {done.stderr.strip()[-300:]}")
            out.seek(0)
            runs.append(Run(seconds, out.read()))
    return min(runs, key=lambda done: done.seconds)


def peak_megabytes(command):
    """The most resident memory of a command. GNU time starts it, as a child of Python inherits Python's peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def row(name, *cells):
    print(f"{name:30}" + "".join(f"{cell:>14.4g}" if isinstance(cell, float) else f"{cell:>14}" for cell in cells), flush=True)


def main(groups, description):
    """Runs the groups that the command line names, each in a scratch folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("groups", nargs="*", help="of: " + " ".join(groups))
    parser.add_argument("--mle", type=lambda path: Path(path).resolve(), default="target/release/mle")
    parser.add_argument("--small", type=int, default=1000, help="rows of the small size")
    parser.add_argument("--large", type=int, default=1_000_000, help="rows of the large size")
    args = parser.parse_args()
    for name in args.groups or groups:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            print(f"\n{groups[name].__doc__}")
            groups[name](args)
            os.chdir(REPOSITORY)
