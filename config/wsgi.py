"""For a WSGI server of your own. `serve` does not need it."""

from django.core.wsgi import get_wsgi_application

from config.startup import load_settings

load_settings()
application = get_wsgi_application()
