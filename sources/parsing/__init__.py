"""IP addresses, hosts and URLs. Nothing else parses them."""
