"""The HTTP service and what it stores."""
