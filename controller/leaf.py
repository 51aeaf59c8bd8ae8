"""The search's leaf value model: what a bid's position turns out to be worth a week on.

The blueprint values a position as if nothing more would be learned. The model is the correction to that,
fitted to the beliefs that closed-loop runs went on to reach, as in ReBeL.
"""

import torch
from torch import Tensor, nn

from controller.beliefs import Beliefs
from controller.evidence import TINY
from controller.guide.networks import perceptron

FEATURES = 6


def leaf_features(beliefs: Beliefs, bids: Tensor, value: Tensor, per_spend: Tensor) -> tuple[Tensor, Tensor]:
    """(target, option, feature) from bids and the blueprint's value of each, and the (target, 1) stakes."""
    clicks, stake = (
        beliefs.at(bids)[0],
        beliefs.at(beliefs.current_bid.unsqueeze(-1))[1] * per_spend.unsqueeze(-1) + TINY,
    )
    conversion = beliefs.conversion
    doubt = conversion.rate_variance.sqrt() / (conversion.rate + TINY)
    own = (
        each.unsqueeze(-1).expand_as(bids)
        for each in (beliefs.landscape.recent_clicks.log1p() / 3, doubt, beliefs.moved)
    )
    move = (bids / beliefs.current_bid.unsqueeze(-1)).log()
    return torch.stack([4 * move, (7 * clicks).log1p() / 3, (value / stake).asinh(), *own], dim=-1), stake


class Leaf(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = perceptron(FEATURES, 32, 1)
        # Untrained, it leaves the blueprint's value as it is.
        nn.init.zeros_(self.layers.get_parameter("4.weight"))
        nn.init.zeros_(self.layers.get_parameter("4.bias"))

    def forward(self, features: Tensor) -> Tensor:
        """(...) the correction, in stakes: the target's priced spend a day."""
        correction: Tensor = self.layers(features)
        return correction.squeeze(-1)
