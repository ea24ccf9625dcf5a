"""Each subclass of `Metric` that a module here defines, and gives a `name`, is on offer."""
