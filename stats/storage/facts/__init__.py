"""Keeps facts in step with history: adds to them, compares them with a recount, erases in them."""
