"""The JSON of replies, from what `algorithms` returns. The estimators give the same, with no server."""
