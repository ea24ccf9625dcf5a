"""Scripts that make the fitted parameters which the package ships."""
