"""Step 5 for the head: piKL-Hedge, one type for each leash, against a rival that matches regrets."""

from torch import Tensor

from controller.continuations import LIKELIHOODS
from controller.pikl import Hedge
from controller.regret import DiscountedRegret

_ITERATIONS = 48
# The rival picks its continuation to hurt us this often, and otherwise as is likely.
_MALICE = 0.3


def searched_policy(
    gain: Tensor, log_anchor: Tensor, leashes: Tensor, belief: Tensor, allowed: Tensor
) -> Tensor:
    """(target, option) DiL-piKL's policy.

    Args:
        gain: (target, option, continuation) value over the blueprint's bid in the same continuation.
            On plain values the rival would always enter, whatever we did.
        log_anchor, allowed: (target, option).
        leashes, belief: (target, type).
    """
    types, likely = leashes.shape[-1], gain.new_tensor(LIKELIHOODS)
    ours = Hedge.start(
        log_anchor.unsqueeze(1).expand(-1, types, -1), leashes, allowed.unsqueeze(1).expand(-1, types, -1)
    )
    rival = DiscountedRegret.start(gain[:, 0])
    for _ in range(_ITERATIONS):
        utility = (gain * likely.lerp(rival.policy, _MALICE).unsqueeze(1)).sum(dim=-1)
        ours = ours.update(utility.unsqueeze(1))
        policy = (belief.unsqueeze(-1) * ours.policy).sum(dim=1)
        rival = rival.update(-(gain * policy.unsqueeze(-1)).sum(dim=1))
    return policy
