"""Writes a batch's figures, and the stores that are kept in step with them."""
