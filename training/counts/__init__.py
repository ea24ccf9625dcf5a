"""Makes the parameters of the model that chooses a number of clusters or a bandwidth."""
