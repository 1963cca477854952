"""DeepLP (Oshiba): label propagation that learns its own edge weights."""

from fewlabel.methods.deeplp.method import DeepLP

__all__ = ["DeepLP"]
