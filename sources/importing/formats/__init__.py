"""From a file's bytes to typed frames: CSV, JSON Lines, workbooks and access logs."""
