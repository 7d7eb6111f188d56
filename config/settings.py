"""Settings of the standalone site, read from the environment or `.env`."""

from pathlib import Path

import environ
from django.core.management.utils import get_random_secret_key

BASE_DIR = Path(__file__).resolve().parent.parent
env = environ.Env()
env.read_env(Path(".env"))

DAYTALLY_DATA_DIR = Path(env.str("DAYTALLY_DATA_DIR", str(BASE_DIR / "var")))
DAYTALLY_DATA_DIR.mkdir(parents=True, exist_ok=True)
DAYTALLY_PRIMARY = env.bool("DAYTALLY_PRIMARY", True)
DAYTALLY_BATCH_SIZE = env.int("DAYTALLY_BATCH_SIZE", None)
DAYTALLY_DOMAINS = env.list("DAYTALLY_DOMAINS", default=[])
DAYTALLY_REDIS_URL = env.str("REDIS_URL", None)

_key_file = DAYTALLY_DATA_DIR / "secret_key"
if not _key_file.exists():
    _key_file.write_text(get_random_secret_key())
SECRET_KEY = env.str("SECRET_KEY", _key_file.read_text())
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1"])
TIME_ZONE = env.str("TIME_ZONE", "UTC")

_database = env.db("DATABASE_URL", f"sqlite:///{DAYTALLY_DATA_DIR / 'daytally.sqlite3'}")
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
DATABASES = {"default": _database}

INSTALLED_APPS = [
    "dashboard",
    "appenders",
    "stats",
    "sources",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    *env.list("DAYTALLY_EXTRA_APPS", default=[]),
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
ROOT_URLCONF = "config.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("vi", "Tiếng Việt")]
STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True
