"""What Auto does at each effort."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Plan:
    """`width` is the number of principal components, and the flags turn stages on."""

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

    @property
    def brief(self) -> "Plan":
        """For the sample of a large input: so many rows settle in two rounds of co-training."""
        return replace(self, rounds=min(self.rounds, 2), brief_metric=True)

    @property
    def lighter(self) -> "Plan":
        """For fits that are repeated often. It labels as well on average, and calibrates a little worse."""
        return replace(self.brief, folds=min(self.folds, 3))


EFFORTS = {
    "fast": Plan(width=64, folds=3, rounds=2, trees=False, metric=False),
    "normal": Plan(),
    "best": Plan(network=True, adapt_text=True),
}
