"""What Auto does at each effort."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """`width` is the number of principal components, and the flags turn stages on."""

    width: int = 128
    folds: int = 5
    rounds: int = 5
    link_trust: bool = True
    trees: bool = True
    shares: bool = True
    metric: bool = True
    network: bool = False


EFFORTS = {
    "fast": Plan(width=64, folds=3, rounds=2, trees=False, metric=False),
    "normal": Plan(),
    "best": Plan(network=True),
}
