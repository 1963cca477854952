"""The report: one offline page about a fitted model."""

from fewlabel.report.page import write_report

__all__ = ["write_report"]
