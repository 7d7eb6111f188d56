"""What pages, the API and `report` all read: metrics, ranges, reports and names."""
