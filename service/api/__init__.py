"""One blueprint per resource: parse, call an operation, reply. A module's `blueprint` is served."""
