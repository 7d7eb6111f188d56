"""What agents, referrers and codes count as."""
