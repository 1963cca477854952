"""Devices, progress, checkpoints, and where the pieces of a long job run."""
