"""The families of the `unseen` suite, which is held out. Stop reading here if you tune the solver.

fields.py writes them. Once a family has guided a change to the solver, it belongs in seen.py.
"""

import itertools

import numpy as np
from families import Instance, autoregression, between, restricted
from workloads import Array, Model, from_actions, lattice

WELLS = [(4, 2), (4, 3), (4, 5), (5, 4)]  # width and height
TETROMINOES = ["####", "##/##", "###/.#.", "###/#..", "###/..#", ".##/##.", "##./.##"]  # the skew ones last


def dairy(lactations: int, load: float) -> Model:
    """Herd management: each month a cow is kept, inseminated or replaced by a heifer. Milk prices and fertility are seasonal.

    State: calendar month, lactation, months since calving, months pregnant, and a class of yield.
    `load` is the mean chance that an insemination fails.
    """
    classes, first_service, last_service, gestation, abortion, heifer = 2 * lactations + 1, 2, 11, 9, 0.015, 1500.0
    _, coords, grid = lattice(12, lactations, last_service + gestation + 1, gestation + 1, classes)
    _, _, month, pregnant, _ = coords
    served = month - pregnant
    occurs = (pregnant == 0) | ((served >= first_service) & (served <= last_service))
    n, (season, parity, month, pregnant, merit), at = restricted(occurs, coords, grid)
    summer, spread = np.cos(2 * np.pi * (season - 6) / 12), 1 + classes / 8
    curve = 1050 * (month + 0.5) ** 0.25 * np.exp(-0.12 * (month + 0.5))  # Wood's, in kg a month
    maturity = 1.15 - 0.3 * 0.4**parity - 0.015 * parity
    milk = curve * maturity * (1 + 0.12 * (merit - classes // 2) / spread) * (pregnant < gestation - 1)
    calving = pregnant == gestation
    margin = milk * (0.25 - 0.03 * summer) - 80 + 150 * calving
    lost = (0.006 + 0.002 * parity) * np.where(month < 2, 3, 1)
    following = (season + 1) % 12
    merits = autoregression(merit, classes, np.sqrt(1 - spread**-2))
    heifers = [(at(following, 0, 0, 0, m), p) for m, p in autoregression(np.full(n, classes // 2), classes, 0)]

    def kept(carrying: Array) -> list[tuple[Array, Array]]:
        in_calf = at(following, parity, month + 1, pregnant + 1, merit)
        not_in_calf = at(following, parity + calving, np.where(calving, 0, month + 1), 0, merit)
        survives = [(to + m - merit, (1 - lost) * p * q) for to, p in ((in_calf, carrying), (not_in_calf, 1 - carrying)) for m, q in merits]
        return survives + [(to, lost * p) for to, p in heifers]

    may_stay = np.where(calving, parity < lactations - 1, month < last_service + gestation)
    may_serve = (pregnant == 0) & (month >= first_service) & (month <= last_service)
    conception = (1 - load) * (1 - 0.25 * summer) * 0.97**parity
    return from_actions(n, [
        (may_stay, margin - lost * heifer, kept((1 - abortion) * (pregnant > 0) * ~calving)),
        (may_serve, margin - lost * heifer - 25, kept(conception * may_serve)),
        (True, margin + 650 - 15 * parity - heifer, heifers),
    ])


def placements(drawing: str, width: int) -> list[int]:
    """A piece in every rotation and column, as bit masks on the floor of the well."""
    cells = np.array([[c == "#" for c in line] for line in drawing.split("/")])
    turns = [np.rot90(cells, k) for k in range(4)]
    return sorted({
        sum(1 << int(width * y + x + column) for y, x in np.argwhere(turn))
        for turn in turns for column in range(width - turn.shape[1] + 1)
    })


def drop(boards: Array, piece: int, width: int, height: int) -> tuple[Array, Array]:
    """Each board after a piece has fallen, or -1 if the piece sticks out of the well, and the number of rows cleared."""
    full = (1 << width) - 1
    rest, falling = np.full(len(boards), height), np.ones(len(boards), bool)
    for level in reversed(range(height)):
        falling &= boards & piece << width * level == 0
        rest -= falling
    landed = boards | piece << width * rest
    after, rows = np.zeros_like(boards), np.zeros_like(boards)
    for level in range(height):
        cells = landed >> width * level & full
        after |= np.where(cells == full, 0, cells) << width * rows
        rows += cells != full
    return np.where(landed >> width * height == 0, after, -1), height - rows


def stacking(well: int, load: float) -> Model:
    """Games: falling tetrominoes in a narrow well. Clearing rows scores. A piece that fits nowhere costs ten rows.

    The next game starts with the straight piece.
    State: a board that play can reach, and the piece to place. `well` is an index into WELLS. `load` is the share of skew pieces.
    """
    width, height = WELLS[well]
    moves = [(kind, piece) for kind, drawing in enumerate(TETROMINOES) for piece in placements(drawing, width)]
    chances = [(1 - load) / 5] * 5 + [load / 2] * 2
    boards = frontier = np.zeros(1, np.int64)
    while len(frontier):
        reached = np.concatenate([drop(frontier, piece, width, height)[0] for _, piece in moves])
        frontier = np.setdiff1d(reached[reached >= 0], boards)
        boards = np.union1d(boards, frontier)
    n, (board, current), at = lattice(len(boards), len(TETROMINOES))
    actions = []
    for kind, piece in moves:
        after, cleared = drop(boards, piece, width, height)
        first = at(np.searchsorted(boards, after), 0)[board]
        actions.append(((current == kind) & (after >= 0)[board], cleared[board], [(first + k, p) for k, p in enumerate(chances)]))
    stuck = ~np.any([fits for fits, _, _ in actions], axis=0)
    return from_actions(n, [*actions, (stuck, -10.0, [(at(0, 0), 1.0)])])


def portfolio(points: int, load: float) -> Model:
    """Finance: the growth-optimal mix of cash and two correlated stocks, traded weekly in lots, in a market with two regimes.

    State: bull or bear, the share of wealth in stocks, and the first stock's part of that share. `load` is the proportional fee.
    """
    week, interest, correlation, lot = 1 / 52, 0.02, 0.4, max(1, points // 10)
    n, (bear, i, j), at = lattice(2, points + 1, points + 1)
    drift = np.array([[0.09, 0.12], [0.03, 0.02]])[bear].T
    volatility = np.array([[0.25, 0.35], [0.35, 0.5]])[bear].T
    switch = week * np.where(bear, 1.0, 0.3)

    def holdings(share: Array, part: Array) -> Array:
        return share / points * np.array([part / points, 1 - part / points])

    actions = []
    for more, shift in (0, 0), (lot, 0), (-lot, 0), (0, lot), (0, -lot):
        share, part = np.clip(i + more, 0, points), np.clip(j + shift, 0, points)
        held, cash = holdings(share, part), (1 - share / points) * np.exp(interest * week)
        growth, outcomes = np.log1p(-load * np.abs(held - holdings(i, j)).sum(axis=0)), []
        for u, v in itertools.product((-1, 1), repeat=2):
            p = (1 + correlation * u * v) / 4
            first, second = np.exp((drift - volatility**2 / 2) * week + volatility * np.sqrt(week) * [[u], [v]])
            stocks = held[0] * first + held[1] * second
            growth += p * np.log(stocks + cash)
            shares = between(points * stocks / (stocks + cash))
            parts = between(points * part * first / (part * first + (points - part) * second))
            outcomes += [
                (at(regime, a, b), p * q * r * s)
                for regime, q in ((bear, 1 - switch), (1 - bear, switch)) for a, r in shares for b, s in parts
            ]
        actions.append(((share != i) | (part != j) | (more == shift), 100 * growth / week, outcomes))
    return from_actions(n, actions)


def regulation(genes: int, load: float) -> Model:
    """Systems biology: a drug may flip one gene of a probabilistic Boolean network, to keep a marker of metastasis off.

    State: the genes that are expressed. Each step applies one of four networks, in which a gene has three regulators.
    They differ in the rules of about a quarter of the genes. `load` is the chance that a random gene flips instead.
    """
    rng = np.random.default_rng(5)
    n, regulators, control = 2**genes, 3, 1
    state = np.arange(n)

    def rule(gene: int) -> Array:
        inputs = rng.choice(genes, regulators, replace=False)
        if gene == 0 and control not in inputs:
            inputs[0] = control
        table = rng.permutation(2**regulators) < rng.integers(2, 2**regulators - 1)
        return table[sum((state >> source & 1) << k for k, source in enumerate(inputs))].astype(int) << gene

    usual = [rule(gene) for gene in range(genes)]
    networks = np.array([sum(rule(gene) if rng.random() < 0.25 else usual[gene] for gene in range(genes)) for _ in range(4)])
    chances = (1 - load) * rng.dirichlet(np.full(len(networks), 3.0))
    actions = []
    for dose in 0, 1:
        treated = state ^ dose << control
        flips = [(treated ^ 1 << gene, load / genes) for gene in range(genes)]
        actions.append((True, -(5.0 * (state & 1) + dose), [*zip(networks[:, treated], chances), *flips]))
    return from_actions(n, actions)


UNSEEN = {
    "unseen-1a": Instance(dairy, 7, 0.55, renumbered=True, tiny=1, likely="mpi"),
    "unseen-1b": Instance(dairy, 12, 0.7, renumbered=False, tiny=2, likely="mpi"),
    "unseen-2a": Instance(stacking, 2, 0.4, renumbered=False, tiny=0, likely="rvi"),
    "unseen-2b": Instance(stacking, 3, 0.28, renumbered=True, tiny=1, likely="rvi"),
    "unseen-3a": Instance(portfolio, 80, 0.01, renumbered=True, tiny=8, likely="krylov"),
    "unseen-3b": Instance(portfolio, 170, 0.003, renumbered=False, tiny=20, likely="krylov"),
    "unseen-4a": Instance(regulation, 16, 0.02, renumbered=False, tiny=6, likely="mpi"),
    "unseen-4b": Instance(regulation, 18, 0.1, renumbered=True, tiny=8, likely="mpi"),
}
