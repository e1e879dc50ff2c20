"""Compare longrun's TD(0.5) step with the same learner in plain Python.

    python3 bench/td_loop.py

Both run softmax policy iteration on access control, simulator included, on one
core. Python uses lists and a table of cumulative probabilities, which for steps
this small is much faster than NumPy. The average rewards should agree.
"""

import argparse
import math
import random
import subprocess
import time
from bisect import bisect
from collections import deque
from itertools import accumulate
from pathlib import Path

SERVERS, RELEASE, PAYS = 10, 0.06, (1, 2, 4, 8)
BETA, GAIN_RATE = 5, 0.05
DECAY = [0.5**i for i in range(10)]


def successors(free: int) -> list[float]:
    """Return the cumulative probabilities of the next states."""
    busy, chances = SERVERS - free, [0.0] * (free * len(PAYS))
    for released in range(busy + 1):
        chance = math.comb(busy, released) * RELEASE**released
        chances += [chance * (1 - RELEASE) ** (busy - released) / len(PAYS)] * len(PAYS)
    return [*accumulate(chances[:-1])]


def access_control() -> tuple[list[int], list[list[float]], list[float]]:
    """Return each state's first pair, and each pair's row and scaled reward."""
    first, rows, rewards = [0], [], []
    for free in range(SERVERS + 1):
        for pay in PAYS:
            for accepted in range(min(free, 1) + 1):
                rows.append(successors(free - accepted))
                rewards.append(accepted * pay / max(PAYS))
            first.append(len(rows))
    return first, rows, rewards


def learn(steps: int) -> float:
    """Take so many steps, and return their average reward."""
    first, rows, rewards = access_control()
    pairs, uniform = len(rows), random.Random(1).random
    q, alphas, chance = [0.0] * pairs, [0.0] * pairs, [1.0] * pairs
    visits, refresh = [0] * pairs, [0] * pairs
    state, gain, earned, tau = len(first) - 2, 0.0, 0.0, 3 * pairs
    for taken in range(0, steps, tau):
        for reject in first[len(PAYS) : -1]:
            chance[reject] = 1 / (1 + math.exp(BETA * (q[reject + 1] - q[reject])))
        trace: deque[tuple[int, float]] = deque(maxlen=len(DECAY))
        following = first[state] + (uniform() >= chance[first[state]])
        for _ in range(min(tau, steps - taken)):
            pair = following
            state, reward = bisect(rows[pair], uniform()), rewards[pair]
            earned += reward
            following = first[state]
            if uniform() >= chance[following]:
                following += 1
            d = reward - gain + q[following] - q[pair]
            visits[pair] = n = visits[pair] + 1
            if n > refresh[pair]:
                alphas[pair], refresh[pair] = (1 + n) ** -0.7, n + n // 64
            alpha = alphas[pair]
            trace.appendleft((pair, alpha))
            for (traced, size), weight in zip(trace, DECAY):
                q[traced] += size * weight * d
            gain += GAIN_RATE * alpha * d
    return earned * max(PAYS) / steps


def go_figures(steps: int) -> dict[str, float]:
    """Run the Go benchmark, and return its figures by unit."""
    output = subprocess.check_output(
        ["go", "test", "./learn", "-run=^$", "-bench=TDStep", "-cpu=1", f"-benchtime={steps}x"],
        cwd=Path(__file__).resolve().parent.parent,
        text=True,
    )
    words = next(line for line in output.splitlines() if line.startswith("Benchmark")).split()
    return {unit: float(value) for value, unit in zip(words[2::2], words[3::2])}


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the TD step in Go and in Python.")
    parser.add_argument("--steps", type=int, default=5_000_000, help="steps of each run")
    steps = parser.parse_args().steps
    if steps < 1:
        parser.error("--steps must be at least 1")
    go = go_figures(steps)
    began = time.perf_counter()
    reward = learn(steps)
    rate = steps / (time.perf_counter() - began)
    print(f"Go      {go['steps/s']:12,.0f} steps a second, reward {go['reward']:.3f}")
    print(f"Python  {rate:12,.0f} steps a second, reward {reward:.3f}")
    print(f"ratio   {go['steps/s'] / rate:12.1f}")


if __name__ == "__main__":
    main()
