"""Checks of metrics, against their own history or against their peers."""
