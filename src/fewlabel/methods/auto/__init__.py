"""The default method: several learners, mixed and calibrated on held-out labels."""

from fewlabel.methods.auto.method import Auto

__all__ = ["Auto"]
