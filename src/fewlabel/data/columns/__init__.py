"""Telling what each column of a table holds, and parsing its cells."""
