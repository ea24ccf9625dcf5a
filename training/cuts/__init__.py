"""Makes the parameters of the model that chooses a density tree's cut."""
