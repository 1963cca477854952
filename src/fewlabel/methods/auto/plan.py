"""What Auto does at each effort."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Plan:
    """`width` counts principal components, `forest` a fold's trees, and `tolerance` is diffusion's.

    Without `strict_folds`, the runs that hide a fold keep the prior weights and share one learned metric.
    They then serve to weigh the opinions, but not to calibrate them.
    """

    width: int = 128
    folds: int = 5
    rounds: int = 3
    link_trust: bool = True
    trees: bool = True
    shares: bool = True
    metric: bool = True
    network: bool = False
    brief_metric: bool = False
    adapt_text: bool = False
    tolerance: float = 2e-3
    strict_folds: bool = True
    forest: int = 20

    @property
    def brief(self) -> Plan:
        """For the sample of a large input: so many rows settle in two rounds of co-training."""
        return replace(self, rounds=min(self.rounds, 2), brief_metric=True)

    @property
    def longer(self) -> Plan:
        """For one label a class: the first beliefs are then far off, and there are no folds to pay for."""
        return replace(self, rounds=round(self.rounds * 5 / 3))

    @property
    def lighter(self) -> Plan:
        """For fits that are repeated often. It labels nearly as well, and calibrates worse."""
        folds, rounds = min(self.folds, 3), min(self.rounds, 1)
        return replace(self.brief, folds=folds, rounds=rounds, tolerance=2e-2, strict_folds=False, forest=5)


EFFORTS = {
    "fast": Plan(width=64, folds=3, rounds=2, trees=False, metric=False),
    "normal": Plan(),
    "best": Plan(network=True, adapt_text=True),
}
