"""Who did an action. A visitor is such an address together with a user agent."""

from sources.parsing.ip import subscriber_of


def visitor_address(ip: str | None, text: str | None, user_id: int | None) -> str | None:
    """`ip` is the canonical address in a row's `ip_address`, which is `text`."""
    if ip:
        return f"ip {subscriber_of(ip)}"
    if text := (text or "").strip():
        return f"host {text}"
    return f"user {user_id}" if user_id and user_id > 0 else None
