"""What a fit can tell its user beyond the labels."""

from fewlabel.insight.insights import Insights

__all__ = ["Insights"]
