"""Terms, their preparation, and the composite distance that sums them."""
