"""The families of the `seen` suite, on which the solver may be tuned. fields.py writes them."""

import itertools

import numpy as np
import scipy.sparse as sp
from families import Instance, autoregression, between, restricted, uniformised
from scipy import spatial
from scipy.sparse import csgraph
from workloads import Array, Model, from_actions, lattice


def streets(junctions: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A connected planar network with three streets a junction on average, numbered from west to east.

    Returns the positions, about one to a unit of area, and each junction's neighbours padded with -1.
    """
    points = rng.random((junctions, 2)) * np.sqrt(junctions)
    points = points[np.argsort(points[:, 0])]
    indptr, indices = spatial.Delaunay(points).vertex_neighbor_vertices
    lengths = np.linalg.norm(np.repeat(points, np.diff(indptr), axis=0) - points[indices], axis=1)
    candidates = sp.triu(sp.csr_matrix((lengths, indices, indptr)), format="csr")
    tree = csgraph.minimum_spanning_tree(candidates)
    candidates.data *= (candidates.data < 1.8) & (rng.random(candidates.nnz) < 0.33)
    network = (tree + candidates + (tree + candidates).T).tocsr()
    degree = np.diff(network.indptr)
    neighbours = np.full((junctions, degree.max()), -1)
    neighbours[np.arange(degree.max()) < degree[:, None]] = network.indices
    return points, neighbours


def battery(levels: int, load: float) -> Model:
    """Energy storage: a six-hour battery at a site that buys at an hourly spot price and sells at 70% of it.

    State: hour, the price's deviation from its daily curve, charge. `load` is the site's mean demand over the battery's power.
    """
    prices, efficiency = 15, 0.93
    n, (hour, deviation, charge), at = lattice(24, prices, levels + 1)
    curve = 1 + 0.35 * np.sin(2 * np.pi * (hour - 12) / 24) + 0.2 * np.sin(4 * np.pi * (hour - 5) / 24)
    price = 50 * curve * np.exp(0.15 * (deviation - prices // 2))
    demand = load * (1 + 0.4 * np.sin(2 * np.pi * (hour - 9) / 24))
    kept, full_power = 0.999 * charge, levels / 6
    next_prices = autoregression(deviation, prices, 0.9)
    actions = []
    for setting in np.linspace(-1, 1, 7):
        after = np.clip(kept + setting * full_power, 0, levels)
        stored = (after - kept) / full_power
        bought = demand + np.where(stored > 0, stored / efficiency, stored * efficiency)
        cost = price * np.where(bought > 0, bought, 0.7 * bought) + 3 * np.abs(stored)
        outcomes = [(at((hour + 1) % 24, d, c), p * q) for d, p in next_prices for c, q in between(after)]
        actions.append((True, -cost, outcomes))
    return from_actions(n, actions)


def taxi(junctions: int, load: float) -> Model:
    """Routing: an empty taxi picks its next street, and may be hailed at the end of it.

    Fares go to the stand of one of six zones, which depend on the zone of the pick-up. Streets and trips take
    different times. `load` is the chance of a hail at the busiest junction.
    """
    rng = np.random.default_rng(1)
    points, neighbours = streets(junctions, rng)
    side = np.sqrt(junctions)
    stands = rng.choice(junctions, max(4, junctions // 200), replace=False)
    zones = spatial.KDTree(points[stands])
    zone = zones.query(points)[1]
    aims = points[stands, None] + rng.normal(size=(len(stands), 6, 2)) * side * rng.lognormal(-2.3, 0.6, (len(stands), 6, 1))
    ends = stands[zones.query(aims)[1]][zone]
    shares = rng.dirichlet(np.full(6, 2.0), len(stands))[zone]
    trip = 1.3 * (shares * np.linalg.norm(points[ends] - points[:, None], axis=2)).sum(axis=1)
    centres = rng.random((8, 2)) * side
    busy = (0.1 + np.exp(-0.5 * (spatial.distance.cdist(points, centres) / (0.1 * side)) ** 2).sum(axis=1)) * rng.uniform(0.5, 1, junctions)
    hail = load * busy / busy.max()
    actions = []
    for to in neighbours.T:
        distance = np.linalg.norm(points[to] - points, axis=1) + hail[to] * trip[to]
        time = 0.5 + distance
        profit = hail[to] * (10 + trip[to]) - 0.2 * distance
        fares = [(end, hail[to] * share / time) for end, share in zip(ends[to].T, shares[to].T)]
        actions.append((to >= 0, profit / time, [(to, (1 - hail[to]) / time), *fares]))
    return uniformised(junctions, actions)


def freshness(cap: int, load: float) -> Model:
    """Age of information: four sensors share a wireless channel that fades in bursts, and one is polled a slot.

    State: the channel, good or bad, and the age of each sensor's last report. `load` is the loss rate of the weakest link when good.
    """
    n, (bad, *ages), at = lattice(2, cap, cap, cap, cap)
    cost = sum(weight * (age + 1) for weight, age in zip((4.0, 2.0, 1.0, 0.5), ages))
    flip = np.where(bad, 0.2, 0.05)
    older = [age + 1 for age in ages]
    actions = []
    for polled, weakness in enumerate((0.4, 1.0, 0.6, 0.8)):
        loss = (load * weakness) ** np.where(bad, 0.25, 1)
        fresh = [0 * age if i == polled else age for i, age in enumerate(older)]
        outcomes = [
            (at(channel, *after), p * q)
            for channel, p in ((bad, 1 - flip), (1 - bad, flip)) for after, q in ((older, loss), (fresh, 1 - loss))
        ]
        actions.append((True, -cost, outcomes))
    return from_actions(n, actions)


def malware(hosts: int, load: float) -> Model:
    """Network security: malware spreads along the links of a network, and one administrator cleans a host at a time.

    State: the set of infected hosts. `load` is the rate of spreading along a link over the mean rate of cleaning.
    """
    rng = np.random.default_rng(3)
    links = np.triu(rng.random((hosts, hosts)) < 1.5 / hosts, 1).astype(float)
    links[rng.integers(np.arange(1, hosts)), np.arange(1, hosts)] = 1
    n = 2**hosts
    state = np.arange(n)
    infected = state[:, None] >> np.arange(hosts) & 1
    pressure = (1 - infected) * (load * infected @ (links + links.T) + rng.uniform(0.002, 0.03, hosts))
    spreading = [(state | 1 << host, pressure[:, host]) for host in range(hosts)]
    damage, cleaning = infected @ rng.lognormal(0, 0.7, hosts), rng.uniform(0.6, 1.4, hosts)
    return uniformised(n, [(True, -damage, spreading)] + [
        (infected[:, host] == 1, -damage - 0.5, [*spreading, (state & ~(1 << host), cleaning[host])]) for host in range(hosts)
    ])


def pursuit(rooms: int, load: float) -> Model:
    """Pursuit on a graph: a guard moves, then an intruder does. Once caught, another enters by one of four doors.

    State: both positions. `load` is the chance that the intruder flees from the guard instead of wandering.
    """
    rng = np.random.default_rng(2)
    _, neighbours = streets(rooms, rng)
    room, slot = np.nonzero(neighbours >= 0)
    distance = csgraph.shortest_path(sp.csr_matrix((np.ones(len(room)), (room, neighbours[room, slot]))), unweighted=True)
    moves = np.column_stack([np.arange(rooms), neighbours])
    doors, value = rng.choice(rooms, 4, replace=False), rng.lognormal(0, 0.5, rooms)
    n, (guard, intruder), at = lattice(rooms, rooms)
    escapes = moves[intruder]
    wander = (escapes >= 0) / (escapes >= 0).sum(axis=1, keepdims=True)
    actions = []
    for to in moves[guard].T:
        gap = np.where(escapes >= 0, distance[to[:, None], escapes], -1)
        flee = gap == gap.max(axis=1, keepdims=True)
        step = (1 - load) * wander + load * flee / flee.sum(axis=1, keepdims=True)
        caught = (to == intruder)[:, None] | (escapes == to[:, None])
        capture = (step * caught).sum(axis=1)
        outcomes = [(at(to, there), p) for there, p in zip(escapes.T, (step * ~caught).T)]
        outcomes += [(at(to, door), capture / len(doors)) for door in doors]
        actions.append((to >= 0, 100 * capture - value[intruder] - 0.1 * (to != guard), outcomes))
    return from_actions(n, actions)


def pricing(capacity: int, load: float) -> Model:
    """Revenue management: three classes of customers rent 1, 2 or 4 units of a shared capacity, at one of three prices each.

    State: the customers of each class in service. `load` is the demand at the lowest prices over the capacity.
    """
    units, departure, worth = (1, 2, 4), (1.0, 0.5, 0.2), (1.0, 3.2, 18.0)
    _, coords, grid = lattice(*(capacity // u + 1 for u in units))
    n, x, at = restricted(sum(u * c for u, c in zip(units, coords)) <= capacity, coords, grid)
    free = capacity - sum(u * c for u, c in zip(units, x))

    def changed(k: int, by: int) -> Array:
        return at(*x[:k], x[k] + by, *x[k + 1:])

    leaving = [(changed(k, -1), departure[k] * x[k]) for k in range(3)]
    actions = []
    for markups in itertools.product((1.0, 1.35, 1.7), repeat=3):
        demand = [load * capacity / 3 * departure[k] / units[k] * (2 - markups[k]) * (free >= units[k]) for k in range(3)]
        allowed = np.all([(free >= u) | (markup == 1) for u, markup in zip(units, markups)], axis=0)
        revenue = sum(d * w * markup for d, w, markup in zip(demand, worth, markups))
        actions.append((allowed, revenue, leaving + [(changed(k, 1), demand[k]) for k in range(3)]))
    return uniformised(n, actions)


def streaming(slots: int, load: float) -> Model:
    """Adaptive video: a player picks the bit rate of each two-second chunk, and pays for stalls and for changes of quality.

    State: bandwidth, last bit rate, and a buffer of up to 60 s in `slots` steps. `load` is the top rate over the median bandwidth.
    """
    rates, bands, chunk, longest = np.array([0.3, 0.75, 1.2, 1.85, 2.85, 4.3]), 25, 2.0, 60.0
    n, (band, last, buffered), at = lattice(bands, len(rates), slots + 1)
    seconds, quality = buffered * longest / slots, np.log(rates / rates[0])
    next_bands = autoregression(band, bands, 0.97)
    actions = []
    for choice, rate in enumerate(rates):
        reward, outcomes = quality[choice] - np.abs(quality[choice] - quality[last]), []
        for next_band, p in next_bands:
            download = chunk * rate * load / rates[-1] * np.exp(-0.14 * (next_band - bands // 2))
            reward = reward - 2.66 * p * np.maximum(download - seconds, 0)
            after = np.minimum(np.maximum(seconds - download, 0) + chunk, longest)
            outcomes += [(at(next_band, choice, slot), p * q) for slot, q in between(after / longest * slots)]
        actions.append((True, reward, outcomes))
    return from_actions(n, actions)


def epidemic(population: int, load: float) -> Model:
    """Epidemic control: an SIRS process with imported cases, three levels of distancing and a vaccination campaign.

    State: the susceptible and the infected. Cases beyond the hospitals' capacity cost more. `load` is the reproduction number.
    """
    _, coords, grid = lattice(population + 1, population + 1)
    n, (s, i), at = restricted(sum(coords) <= population, coords, grid)
    illness = (i + 4 * np.maximum(i - 0.05 * population, 0)) / population
    actions = []
    for (contact, distancing), campaign in itertools.product(((1.0, 0.0), (0.7, 0.03), (0.4, 0.12)), (0, 1)):
        doses = campaign * np.minimum(s, 0.02 * population)
        actions.append((True, -(illness + distancing + 0.02 * campaign), [
            (at(s - 1, i + 1), contact * load * s * (i + 0.5) / population),
            (at(s, i - 1), 1.0 * i),
            (at(s + 1, i), 0.05 * (population - s - i)),
            (at(s - 1, i), doses),
        ]))
    return uniformised(n, actions)


def paging(pages: int, load: float) -> Model:
    """Caching: each request follows one of six links from the last page, and a missed page may replace one of four cached ones.

    State: the set of cached pages, and the request. Pages differ in the cost of a miss. `load` is the Zipf exponent of their popularity.
    """
    rng = np.random.default_rng(4)
    slots, fanout = 4, 6
    popularity = rng.permutation(np.arange(1.0, pages + 1)) ** -load
    draws = rng.exponential(size=(pages, pages)) / popularity
    np.fill_diagonal(draws, np.inf)
    draws[np.arange(pages), (np.arange(pages) + 1) % pages] = 0  # a link to the next page, so that every page recurs
    links = np.argsort(draws, axis=1)[:, :fanout]
    clicks = popularity[links] * rng.lognormal(0, 0.7, links.shape)
    clicks /= clicks.sum(axis=1, keepdims=True)
    latency = rng.lognormal(0, 0.5, pages)
    members = 1 << np.array(list(itertools.combinations(range(pages), slots)))
    members = members[np.argsort(members.sum(axis=1))]
    sets = members.sum(axis=1)
    n, (cache, request), at = lattice(len(sets), pages)
    miss = sets[cache] >> request & 1 == 0
    options = [(True, cache)] + [(miss, np.searchsorted(sets, sets[cache] - evicted + (1 << request))) for evicted in members[cache].T]
    return from_actions(n, [
        (allowed, -latency[request] * miss, [(at(after, page), p) for page, p in zip(links[request].T, clicks[request].T)])
        for allowed, after in options
    ])


def growth(points: int, load: float) -> Model:
    """Macroeconomics: Ramsey's undiscounted growth model, with productivity shocks, log utility and irreversible investment.

    State: productivity, and capital on a geometric grid around the golden rule. The action is next year's capital.
    `load` is the standard deviation of a year's shock to log productivity.
    """
    levels, share, depreciation = 15, 0.33, 0.1
    grid = (share / depreciation) ** (1 / (1 - share)) * np.geomspace(0.5, 1.7, points)
    n, (level, capital), at = lattice(levels, points)
    output = np.exp(load * (level - levels // 2)) * grid[capital] ** share
    next_levels = autoregression(level, levels, 0.9)
    actions = []
    for choice, target in enumerate(grid):
        investment = target - (1 - depreciation) * grid[capital]
        allowed = (investment >= 0) & (investment < output)
        utility = np.log(np.where(allowed, output - investment, 1))
        actions.append((allowed, utility, [(at(after, choice), p) for after, p in next_levels]))
    return from_actions(n, actions)


def pendulum(points: int, load: float) -> Model:
    """Control: a motor too weak to lift a pendulum swings it up and balances it in gusts, at a quadratic cost.

    State: angle from upright and angular speed, interpolated on a grid every 50 ms. `load` is gravity's torque over the motor's.
    """
    step, gravity, friction, fastest, gust = 0.05, 15.0, 0.1, 8.0, 4.0
    n, (i, j), at = lattice(points, points + 1)
    angle, speed = np.pi * (2 * i / points - 1), fastest * (2 * j / points - 1)
    actions = []
    for torque in np.linspace(-1, 1, 5):
        acceleration = gravity * (np.sin(angle) + torque / load) - friction * speed
        outcomes = []
        for shock, p in (-np.sqrt(3), 1 / 6), (0.0, 2 / 3), (np.sqrt(3), 1 / 6):  # Gauss-Hermite
            after = np.clip(speed + step * (acceleration + gust * shock), -fastest, fastest)
            angles, speeds = between(i + step * after * points / (2 * np.pi)), between((after / fastest + 1) * points / 2)
            outcomes += [(at(a % points, s), p * q * r) for a, q in angles for s, r in speeds]
        actions.append((True, -(angle**2 + 0.1 * speed**2 + 0.004 * torque**2), outcomes))
    return from_actions(n, actions)


def mining(cap: int, load: float) -> Model:
    """Blockchains: a selfish miner adopts the public branch, overrides it, matches it or waits. A tie splits the others evenly.

    State: the lengths of the private and public branches, up to `cap`, and whether a tie is impossible, possible or under way.
    The reward is the miner's accepted blocks beyond its fair share. `load` is its share of the hash rate.
    """
    impossible, possible, tied = range(3)
    _, coords, grid = lattice(cap + 1, cap + 1, 3)
    own, public, fork = coords
    occurs = np.choose(fork, [own > 0, public > 0, (own >= public) & (public > 0)])
    n, (own, public, fork), at = restricted(occurs, coords, grid)
    room, half = np.maximum(own, public) < cap, (1 - load) / 2
    lead = own - public
    return from_actions(n, [
        (public > 0, -load * public, [(at(1, 0, impossible), load), (at(0, 1, possible), 1 - load)]),
        (lead > 0, (1 - load) * (public + 1), [(at(lead, 0, impossible), load), (at(lead - 1, 1, possible), 1 - load)]),
        (room & (fork != tied), 0.0, [(at(own + 1, public, impossible), load), (at(own, public + 1, possible), 1 - load)]),
        (room & (fork != impossible) & (lead >= 0), half * (1 - load) * public, [
            (at(own + 1, public, tied), load), (at(lead, 1, possible), half), (at(own, public + 1, possible), half),
        ]),
    ])


SEEN = {
    "battery-a": Instance(battery, 100, 0.4, renumbered=True, tiny=4, likely="krylov"),
    "battery-b": Instance(battery, 480, 1.2, renumbered=False, tiny=6, likely="krylov"),
    "taxi-a": Instance(taxi, 50_000, 0.05, renumbered=False, tiny=300, likely="mpi"),
    "taxi-b": Instance(taxi, 80_000, 0.2, renumbered=True, tiny=1000, likely="krylov"),
    "freshness-a": Instance(freshness, 16, 0.2, renumbered=False, tiny=4, likely="rvi"),
    "freshness-b": Instance(freshness, 25, 0.5, renumbered=True, tiny=5, likely="rvi"),
    "malware-a": Instance(malware, 15, 0.2, renumbered=False, tiny=6, likely="krylov"),
    "malware-b": Instance(malware, 17, 0.1, renumbered=True, tiny=8, likely="krylov"),
    "pursuit-a": Instance(pursuit, 350, 0.8, renumbered=True, tiny=15, likely="krylov"),
    "pursuit-b": Instance(pursuit, 700, 0.5, renumbered=False, tiny=25, likely="krylov"),
    "pricing-a": Instance(pricing, 80, 2.0, renumbered=False, tiny=12, likely="krylov"),
    "pricing-b": Instance(pricing, 140, 1.2, renumbered=True, tiny=20, likely="krylov"),
    "streaming-a": Instance(streaming, 300, 1.2, renumbered=True, tiny=6, likely="mpi"),
    "streaming-b": Instance(streaming, 1200, 2.5, renumbered=False, tiny=10, likely="mpi"),
    "epidemic-a": Instance(epidemic, 300, 3.0, renumbered=True, tiny=20, likely="lu"),
    "epidemic-b": Instance(epidemic, 550, 1.8, renumbered=False, tiny=30, likely="lu"),
    "paging-a": Instance(paging, 20, 0.6, renumbered=False, tiny=8, likely="rvi"),
    "paging-b": Instance(paging, 26, 1.0, renumbered=True, tiny=9, likely="rvi"),
    "growth-a": Instance(growth, 320, 0.04, renumbered=True, tiny=25, likely="mpi"),
    "growth-b": Instance(growth, 720, 0.02, renumbered=False, tiny=40, likely="mpi"),
    "pendulum-a": Instance(pendulum, 180, 4.0, renumbered=False, tiny=16, likely="krylov"),
    "pendulum-b": Instance(pendulum, 400, 2.5, renumbered=True, tiny=24, likely="krylov"),
    "mining-a": Instance(mining, 350, 0.45, renumbered=True, tiny=10, likely="mpi"),
    "mining-b": Instance(mining, 750, 0.35, renumbered=False, tiny=20, likely="mpi"),
}
