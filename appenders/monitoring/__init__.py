"""How counting is doing: status, /healthz, /metrics and mail."""
