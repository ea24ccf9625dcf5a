"""The detector, in Cython. Start at `detector.pyx`; each `.pxi` holds one of its steps."""
