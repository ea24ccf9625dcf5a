"""Trains the model of tails behind the outlier scores of a table."""
