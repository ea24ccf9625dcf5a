"""Exact neighbour search and spanning forests over any composite distance."""
