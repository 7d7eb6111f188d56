"""From the lines of one sales file to its statements."""
