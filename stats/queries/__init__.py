"""Read queries, shared by the dashboard, the API and the `report` command."""
