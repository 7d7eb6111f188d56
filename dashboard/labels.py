"""What record types are called on the page. Visitors' own text is shown as it is."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from dashboard import conf

_CODED = {"device_type", "os_name", "browser_name", "in_app_browser", "traffic_channel", "traffic"}
_CODES = {
    "DESKTOP": _("Desktop"),
    "MOBILE": _("Mobile"),
    "TABLET": _("Tablet"),
    "TV": _("TV"),
    "CONSOLE": _("Game console"),
    "BOT": _("Bots"),
    "UNKNOWN": _("Unknown"),
    "INTERNAL": _("Internal"),
    "PAID": pgettext_lazy("traffic channel", "Paid"),
    "EMAIL": _("Email"),
    "SEARCH": pgettext_lazy("traffic channel", "Search"),
    "SOCIAL": _("Social"),
    "AI": _("AI assistants"),
    "REFERRAL": _("Referral"),
    "DIRECT": _("Direct"),
    "WEBVIEW": _("Inside an app"),
    "MACOS": "macOS",
    "IOS": "iOS",
    "CHROME_OS": "ChromeOS",
    "COC_COC": "Cốc Cốc",
    "IE": "Internet Explorer",
    "TIKTOK": "TikTok",
    "LINE": "LINE",
    "WECHAT": "WeChat",
    "LINKEDIN": "LinkedIn",
}
_ANYWHERE = {"OTHER": _("(other)"), "ALL": _("All")}
_BY_STATISTIC = {
    ("traffic_source", "DIRECT"): _CODES["DIRECT"],
    ("unique_visitor", "IP"): _("Visitors"),
    ("unique_visitor", "USER"): _("Signed-in users"),
}


def type_label(statistic: str, record_type: str) -> str:
    if label := _ANYWHERE.get(record_type) or _BY_STATISTIC.get((statistic, record_type)):
        return str(label)
    if statistic in _CODED:
        return str(_CODES.get(record_type, record_type.replace("_", " ").title()))
    if statistic == "rating_stars" and record_type in ("1", "2", "3", "4", "5"):
        return ("★" * int(record_type)).ljust(5, "☆")
    if statistic == "order_revenue":
        return conf.currency_names().get(record_type, record_type)
    return record_type
