"""Live traffic: the tracker's endpoint and the write API, with tokens and proxies."""
