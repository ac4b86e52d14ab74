"""Threads, signals, forks and imports."""

import subprocess
import sys
from textwrap import dedent


def run(script):
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c():
    # The loss runs on a worker thread, so only if the GIL is free. Left alone, the call would outlast the timeout.
    script = """
        import itertools, signal, time, wald
        signal.signal(signal.SIGINT, signal.default_int_handler)
        calls = itertools.count()
        def loss(theta, d):
            if next(calls) == 0:
                signal.raise_signal(signal.SIGINT)
            time.sleep(0.5)
            return (theta - d) ** 2
        try:
            wald.minimax("normal(1)", range=(-30, 30), loss=loss)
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
