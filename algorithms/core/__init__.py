"""What every layer shares: options, errors, progress, points, kernels and the merge tree."""
