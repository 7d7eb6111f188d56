"""Work that staff asked for in the admin, which the scheduler runs outside any request."""


def has_waiting_work() -> bool:
    return False


def run_waiting_work() -> None:
    pass
