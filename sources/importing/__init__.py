"""Files that become history."""
