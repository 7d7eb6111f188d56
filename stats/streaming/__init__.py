"""Works through more frames than memory holds."""
