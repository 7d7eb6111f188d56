"""A user's ten-line appender."""

from appenders import Appender, Increments, register
from benchmarks.appenders.app.models import Signup


@register
class SignupAppender(Appender):
    name = "signup"
    model = Signup
    statistics = ["signup"]

    def add_data_records(self, records: list[Signup], increments: Increments) -> None:
        for signup in records:
            increments.add(self.business_date(signup), "signup", signup.plan)
