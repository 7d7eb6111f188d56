"""One importer for each kind of file: from frames to history rows."""
