"""Time the controller on each device, and check CUDA's bids against the CPU's. Needs only torch.

python -m benchmarks.devices [TARGETS ...]
"""

import sys
from statistics import median
from time import perf_counter

import torch

from benchmarks.synthetic import overlapping_goals, random_evidence
from controller.beliefs import form_beliefs
from controller.blueprint import draw_blueprint
from controller.evidence import Evidence
from controller.forecast import expect

_REPEATS = 3


def decide(evidence: Evidence) -> tuple[torch.Tensor, float, float]:
    """Bids, their forecast sales a day, and the seconds taken."""
    started = perf_counter()
    beliefs = form_beliefs(evidence)
    problem = overlapping_goals(beliefs)
    bids = draw_blueprint(beliefs, problem).bids
    results = expect(beliefs, bids * problem.tick, problem.running)
    if (problem.pools.usage(results.clicks, results.spend) > problem.pools.limit).any():
        sys.exit("A goal does not hold.")
    return bids.cpu(), float(results.sales.sum()), perf_counter() - started


def main() -> None:
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    gpu = torch.cuda.get_device_name() if "cuda" in devices else "no GPU"
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {gpu}")
    for targets in map(int, sys.argv[1:] or ["1000", "100000", "1000000"]):
        evidence, outcomes = random_evidence(targets, seed=targets), {}
        for device in devices:
            placed = evidence.to(device)
            outcomes[device] = decide(placed)
            seconds = median(decide(placed)[2] for _ in range(_REPEATS))
            print(f"{targets:>9,} targets on {device}: {seconds:.3f} s", flush=True)
        if "cuda" in outcomes:
            (cpu_bids, cpu_sales, _), (bids, sales, _) = outcomes["cpu"], outcomes["cuda"]
            same, gap = float((bids == cpu_bids).double().mean()), abs(sales / cpu_sales - 1)
            print(f"{same:.3%} of bids are the same, and forecast sales differ by {gap:.4%}")
            if same < 0.98 or gap > 1e-3:
                sys.exit("CUDA and the CPU disagree.")


if __name__ == "__main__":
    main()
