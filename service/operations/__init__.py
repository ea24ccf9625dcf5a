"""Use cases, shared by the API, the workers and the command line.

A module here may define `JOBS` (functions by job kind), `sweep(service)` and `metrics(service)`.
"""
