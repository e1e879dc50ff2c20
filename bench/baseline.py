#!/usr/bin/env python3
"""What an expert would write in an afternoon with scipy and numba: a speed baseline and an oracle.

    baseline.py MODEL.npz METHOD [REL_TOL=1e-6] [LIMIT_S=60]

METHOD: rvi (relative value iteration), mpi (modified policy iteration), lu (policy iteration on
SuperLU), krylov (policy iteration on BiCGSTAB). Every method stops on the same test as the product:
min(Th-h) <= gain <= max(Th-h), closed to REL_TOL of the gain. Models whose gain depends on the start
state never close. Prints one JSON line; solve_s leaves out loading and JIT compilation.
"""
import json
import sys
import time
from typing import Any

import numba
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as spla

Array = np.ndarray

STEP = 0.9  # damping, which makes periodic models converge
LEAK = 1e-11  # keeps the system of a multichain policy solvable


@numba.njit(parallel=True, fastmath=True, cache=True)
def improve(
    state_ptr: Array, indptr: Array, indices: Array, data: Array, reward: Array, h: Array, policy: Array, residual: Array
) -> None:
    for s in numba.prange(len(h)):
        best, held = -1e300, -1e300
        choice = policy[s]
        for c in range(state_ptr[s], state_ptr[s + 1]):
            q = reward[c]
            for k in range(indptr[c], indptr[c + 1]):
                q += data[k] * (h[np.uint32(indices[k])] - h[s])
            if c == policy[s]:
                held = q
            if q > best:
                best, choice = q, c
        if best > held + 1e-15 * abs(h[s]) + 1e-13:
            policy[s] = choice
        residual[s] = best


@numba.njit(parallel=True, fastmath=True, cache=True)
def sweep(indptr: Array, indices: Array, data: Array, reward: Array, h: Array, out: Array) -> None:
    for s in numba.prange(len(h)):
        q = reward[s]
        for k in range(indptr[s], indptr[s + 1]):
            q += data[k] * h[np.uint32(indices[k])]
        out[s] = h[s] + STEP * (q - h[s])


def evaluate(method: str, p: Any, r: Array, h: Array, gain: float) -> Array:
    """The next bias, for the policy with kernel p and rewards r."""
    n = len(h)
    if method == "mpi":
        out = np.empty(n)
        for _ in range(25):
            sweep(p.indptr, p.indices, p.data, r, h, out)
            sweep(p.indptr, p.indices, p.data, r, out, h)
        return h
    if method == "lu":  # the gain takes the place of h[0] = 0
        a = (sp.identity(n) - (1 - LEAK) * p).tocsc()
        lu = spla.splu(sp.hstack([np.ones((n, 1)), a[:, 1:]], format="csc"))
        h = lu.solve(r)
        h[0] = 0
        for _ in range(2):
            fix = lu.solve(r + p @ h - h)
            h[1:] += fix[1:]
        return h
    a = spla.LinearOperator((n, n), lambda x: x - p @ x + x.mean(), dtype=float)
    fix, _ = spla.bicgstab(a, r + p @ h - h - gain, rtol=1e-2, maxiter=2000)
    return h + fix


def solve(model: Any, method: str, tol: float, limit: float) -> tuple[dict[str, Any], Array, Array]:
    arrays = (model["state_ptr"], model["indptr"], model["indices"], model["data"], model["reward"])
    state_ptr, indptr, indices, data, reward = arrays
    n = len(state_ptr) - 1
    p = sp.csr_matrix((data, indices, indptr), shape=(len(reward), n))
    h, residual, policy = np.zeros(n), np.empty(n), state_ptr[:-1].copy()
    improve(*arrays, h, policy.copy(), residual)
    first = p[policy]
    sweep(first.indptr, first.indices, first.data, reward[policy], h, residual)
    start, rounds = time.perf_counter(), 0
    while True:
        improve(*arrays, h, policy, residual)
        rounds += 1
        lower, upper, spent = residual.min(), residual.max(), time.perf_counter() - start
        closed = bool(upper - lower <= tol * max(abs(lower), abs(upper)))
        if closed or spent > limit or not np.isfinite(upper - lower):
            return {"method": method, "closed": closed, "lower": lower, "upper": upper, "rounds": rounds, "solve_s": spent}, h, policy
        if method == "rvi":
            h += STEP * (residual - residual[0])
        else:
            h = evaluate(method, p[policy], reward[policy], h, (lower + upper) / 2)
            h -= h[0]


if __name__ == "__main__":
    path, method, *rest = sys.argv[1:]
    tol, limit = map(float, rest + ["1e-6", "60"][len(rest):])
    print(json.dumps(solve(np.load(path), method, tol, limit)[0]))
