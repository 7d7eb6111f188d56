"""Access logs: lines are cut by their format, and the page views among them become actions."""
