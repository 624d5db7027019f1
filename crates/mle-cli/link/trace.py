"""Write hot.ld, which lists the functions that small fits call. For x86-64 Linux.

    cargo build --release && python3 crates/mle-cli/link/trace.py

A stale list only makes the command start a little more slowly.
"""
import collections
import ctypes
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

COMMANDS = [
    "fit tobit 'hours ~ educ + exper' fixtures/mroz.csv --left 0 --json",
    "fit probit 'inlf ~ educ + exper + I(exper^2) + factor(city)' fixtures/mroz.csv",
    "fit logit 'inlf ~ educ' fixtures/mroz.csv --vcov robust",
    "fit normal 'lwage ~ educ' fixtures/mroz.csv",
]
TRACE_ME, CONTINUE, GET_REGISTERS, SET_REGISTERS = 0, 7, 12, 13
INSTRUCTION_POINTER = 16
ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def called(binary, command, addresses):
    """The addresses that a command reaches, in order, found by a breakpoint at each."""
    if not (child := os.fork()):
        ptrace(TRACE_ME, 0, None, None)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.execv(binary, [binary, *shlex.split(command)])
    os.waitpid(child, 0)
    base = int(Path(f"/proc/{child}/maps").read_text().split("-")[0], 16)
    memory, registers = os.open(f"/proc/{child}/mem", os.O_RDWR), (ctypes.c_ulong * 27)()
    replaced = {address: os.pread(memory, 1, base + address) for address in addresses}
    for address in addresses:
        os.pwrite(memory, b"\xcc", base + address)
    while ptrace(CONTINUE, child, None, None) == 0 and os.WIFSTOPPED(os.waitpid(child, 0)[1]):
        ptrace(GET_REGISTERS, child, None, registers)
        registers[INSTRUCTION_POINTER] -= 1
        address = registers[INSTRUCTION_POINTER] - base
        os.pwrite(memory, replaced[address], base + address)
        ptrace(SET_REGISTERS, child, None, registers)
        yield address


def main(binary="target/release/mle"):
    symbols = re.findall(r"^(\w+) [tT] (_ZN\S+?17h|_R[^.\s]+)", subprocess.check_output(["nm", binary], text=True), re.M)
    # Without its hash a name outlives changes of toolchain and features.
    names = {int(address, 16): name for address, name in symbols}
    hot = dict.fromkeys(names[address] for command in COMMANDS for address in called(binary, command, names))
    # A name that stands for many instances of a generic function brings cold code with it.
    instances = collections.Counter(names.values())
    lines = "".join(f"*(.text*.{name}*)\n" for name in sorted(hot, key=lambda name: instances[name] > 8))
    script = f"/* Made by trace.py. */\nSECTIONS {{ .text.hot : {{\n{lines}}} }} INSERT BEFORE .text;\n"
    Path(__file__).with_name("hot.ld").write_text(script)


if __name__ == "__main__":
    main(*sys.argv[1:])
