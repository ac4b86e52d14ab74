"""Threads, signals, forks and imports."""

import subprocess
import sys
from textwrap import dedent


def run(script):
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c():
    # Left alone, this call would outlast the timeout.
    script = """
        import signal, threading, numpy, wald
        data = {"x": numpy.linspace(-9, 9, 3_000_000)}
        wald.estimate("1 ~ normal(1)")
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            wald.estimate("x ~ normal(1)", data, prior="density(exp(-abs(theta)))", loss="abs(theta - d)^1.5")
        except KeyboardInterrupt:
            print(wald.estimate("1 ~ binomial(2)").estimate[0])
    """
    assert run(script) == "0.5"


def test_a_forked_child_can_work():
    script = """
        import multiprocessing, numpy, wald
        def work(rows):
            return wald.estimate("x ~ normal(1)", {"x": numpy.arange(rows) + 2.0}, prior="normal(0, 1)").estimate[0]
        work(100_000)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(round(pool.apply(work, [100_000]), 9))
    """
    assert run(script) == "1.0"


def test_numpy_is_the_only_dependency():
    script = """
        import sys, wald
        repr(wald.estimate("x ~ poisson", {"x": [1, 5, 9, 0]}))
        print({"pandas", "polars", "pyarrow", "scipy", "dask"} & set(sys.modules))
    """
    assert run(script) == "set()"
