"""Generated tables with known entities, as varied as can be, on which the prior is fitted."""
