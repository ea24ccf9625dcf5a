"""Fewer dimensions before clustering."""
