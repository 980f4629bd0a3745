import time
from statistics import median


def cpu_each(work, repeats, rounds=7):
    """Seconds of CPU for one call: the median over rounds, after one to warm up."""

    def one_round():
        began = time.process_time()
        for _ in range(repeats):
            work()
        return (time.process_time() - began) / repeats

    one_round()
    return median(one_round() for _ in range(rounds))


def micro(seconds):
    return f"{seconds * 1e6:,.1f} µs"


def milli(seconds):
    return f"{seconds * 1e3:,.2f} ms"
