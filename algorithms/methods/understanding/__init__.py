"""What is asked of a fitted model of any kind: sweeps, soft membership, its linkage, stable labels."""
