"""Adds up facts for a question, a bounded number of them at a time."""
