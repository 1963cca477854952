"""Graphs, sparse products, propagation and nearest neighbours."""

from fewlabel.graph.graph import Graph

__all__ = ["Graph"]
