"""Outlier checks: against a fitted table, against a history, and against peers."""
