from django.core.exceptions import ImproperlyConfigured

try:
    from appenders.packages import refuse_name_clashes
except ModuleNotFoundError:  # the one clash that `appenders` cannot report
    raise ImproperlyConfigured(
        "A package of yours hides Daytally's package 'appenders'. Rename yours."
    ) from None

refuse_name_clashes()
