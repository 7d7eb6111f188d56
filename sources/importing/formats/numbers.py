"""Numbers as people and spreadsheets write them."""

import polars as pl

# Wider than money's four places, so that a unit price is rounded only after it is multiplied.
NUMBER = pl.Decimal(30, 10)
MONEY = pl.Decimal(24, 4)
PLAIN_INTEGER = r"^-?[0-9]+$"
CURRENCY = r"(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}|đ|kr\.?|zł)"
MARKS = {"point": (r"\.", ","), "comma": (",", r"\.")}
PERCENT = r"\s*[%\uff05]$"
AMBIGUOUS = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def bare(cells: pl.Series) -> pl.Series:
    """Without unit and spacing, and with any sign as a leading minus."""
    if cells.str.contains(r"^-?[0-9.,]+$").all():
        return cells
    return (
        cells.str.normalize("NFKC")
        .str.replace("\u2212", "-", literal=True)
        .str.replace(r"^'", "")  # exporters guard a leading minus against spreadsheets
        .str.replace(r"^\((.*)\)$|^([^-]+)-$", "-${1}${2}")
        .str.replace(rf"^(-?)(?:\+|{CURRENCY}\s*)", "${1}")
        .str.replace(rf"\s*(?:{CURRENCY}|%|ms)$", "")
        .str.replace_all(r"[ '\u2019]([0-9]{3})", "${1}")
    )


def _shape(mark: str) -> str:
    decimal, group = MARKS[mark]
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return rf"^-?(?:(?:{whole})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?$"


def votes(cells: pl.Series) -> tuple[dict[str, pl.Series], pl.Series]:
    """Which cells can be read with one decimal mark only, and which differently with each."""
    cells = bare(cells)
    point, comma = (cells.str.contains(_shape(mark)) for mark in MARKS)
    return {"point": point & ~comma, "comma": comma & ~point}, cells.str.contains(AMBIGUOUS)


def read(cells: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is no number."""
    cells = bare(cells)
    decimal, group = MARKS[mark]
    plain = cells.str.replace_all(group, "").str.replace(decimal, ".")
    number = pl.when(cells.str.contains(_shape(mark))).then(plain.cast(NUMBER, strict=False))
    return pl.select(number).to_series()


def read_integers(cells: pl.Series, mark: str, *, rounded: bool = False) -> pl.Series:
    if cells.str.contains(PLAIN_INTEGER).all():
        return cells.cast(pl.Int64, strict=False)
    number = read(cells, mark)
    whole = number.round(0, mode="half_away_from_zero")
    integer = pl.when((whole == number) | rounded).then(whole.cast(pl.Int64, strict=False))
    return pl.select(integer).to_series()


def as_money(number: pl.Expr) -> pl.Expr:
    return number.round(4, mode="half_away_from_zero").cast(MONEY, strict=False)


def share_of(money: pl.Expr, part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """`money` times `part` over `whole`, or all of it where that is no share."""
    part, whole = part.cast(pl.Float64), whole.cast(pl.Float64)
    shared = as_money((money.cast(pl.Float64) * part / whole).cast(NUMBER, strict=False))
    return pl.when(whole > 0, part >= 0, part != whole).then(shared).otherwise(as_money(money))
