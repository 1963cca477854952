"""Graph Agreement Models (Stretcu et al.), with a graph and without one."""

from fewlabel.methods.gam.method import GAM, GAMStar

__all__ = ["GAM", "GAMStar"]
