"""Living in an interpreter: threads, signals, forks and panics."""

import io
import multiprocessing
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import mle
import pytest
from conftest import WORK, simulated


class Terminal(io.StringIO):
    def isatty(self):
        return True


def loglik(frame, threads=None):
    return mle.fit("probit", WORK, frame, threads=threads)["loglik"]


def test_a_long_fit_shows_progress_and_stops_at_ctrl_c(monkeypatch, mroz, work):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    frame, ended = simulated(100_000), threading.Event()

    def interrupt():
        # This thread runs only because the GIL is free.
        while "bootstrap" not in terminal.getvalue():
            if ended.wait(0.02):
                return
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            mle.fit("logit", "y ~ x + z", frame, vcov="bootstrap", replicates=100_000)
    finally:
        ended.set()
    assert "%" in terminal.getvalue()
    # The work has stopped, and is not merely out of sight.
    time.sleep(0.5)
    used = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - used < 0.05
    assert loglik(mroz) == work["loglik"]


def test_a_panic_is_an_exception(mroz, work):
    with pytest.raises(mle.InternalError, match="a test of panics"):
        mle._mle.panic()
    assert loglik(mroz) == work["loglik"]


def test_fits_on_many_threads(mroz, work):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(loglik, [mroz] * 24, [None, 1, 2] * 8)) == {work["loglik"]}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by choice")
def test_a_forked_process_starts_its_own_threads(mroz, work):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(loglik, [mroz]).get(60) == work["loglik"]
