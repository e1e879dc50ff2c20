"""A shop's stock as a program for longrun, using only the standard library.

    longrun learn --env 'python3 examples/inventory.py' --steps 20000

Each morning the shop orders items, which arrive at once. Customers then ask for
0 to 3 of them, and what is left is held overnight. The state is the stock.

To serve a system of your own, change HANDSHAKE, orders and simulate. The rest
speaks the protocol of docs/protocol.md, for trajectories and for batches.
"""

import json
import random
import sys
from collections import Counter
from typing import Any

Message = dict[str, Any]

SHELF = 5
MOST_DEMAND = 3
PRICE, ITEM_COST, DELIVERY_COST, HOLDING_COST = 8, 3, 4, 1


def orders(stock: int) -> list[int]:
    """Return the actions of a state: any order that fits on the shelf."""
    return list(range(SHELF - stock + 1))


def simulate(stock: int, order: int, rng: random.Random) -> tuple[int, float]:
    """Return tomorrow's stock and today's profit, with all randomness from rng."""
    sold = min(stock + order, rng.randint(0, MOST_DEMAND))
    left = stock + order - sold
    ordering = DELIVERY_COST + ITEM_COST * order if order else 0
    return left, PRICE * sold - ordering - HOLDING_COST * left


STOCKS = list(range(SHELF + 1))
HANDSHAKE: Message = {
    "protocol": 1,
    "states": STOCKS,
    "actions": orders(0),
    "state_actions": [orders(stock) for stock in STOCKS],
    "start": 0,
    "reward_range": [-DELIVERY_COST - (ITEM_COST + HOLDING_COST) * SHELF, PRICE * MOST_DEMAND],
    "variables": [{"name": "stock", "values": STOCKS}],
}


def sample(request: Message) -> Message:
    """Answer one request of a batch. The answer depends on its own seed alone."""
    rng = random.Random(request["seed"])
    tally = Counter(simulate(request["state"], request["action"], rng) for _ in range(request["count"]))
    return {"next": [state for state, _ in tally], "reward": [reward for _, reward in tally], "count": list(tally.values())}


def send(message: Message) -> None:
    """Write one line. Standard output is for these only; print anything else to sys.stderr."""
    print(json.dumps(message), flush=True)


def main() -> None:
    """Reply to each line until the input ends."""
    send(HANDSHAKE)
    state, rng = HANDSHAKE["start"], random.Random()
    for line in sys.stdin:
        message = json.loads(line)
        if message["op"] == "reset":
            state, rng = message["state"], random.Random(message["seed"])
            send({"state": state})
        elif message["op"] == "step":
            state, reward = simulate(state, message["action"], rng)
            send({"state": state, "reward": reward})
        elif message["op"] == "sample":
            send({"results": [sample(request) for request in message["requests"]]})
        else:
            send({"error": f"unknown op {message['op']}"})


if __name__ == "__main__":
    main()
