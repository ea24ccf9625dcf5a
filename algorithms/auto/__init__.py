"""Every choice that is made for the caller: the distance, the cut and the number of clusters."""
