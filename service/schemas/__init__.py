"""The shapes of requests and replies, derived from the declared options wherever there are some."""
