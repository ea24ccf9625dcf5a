"""Files in, typed columns out, and back."""
