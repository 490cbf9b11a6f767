"""Stated limits. Input past one is refused before any work is done on it."""

from .errors import InputError

ROWS = 10_000_000
DIMENSIONS = 1_000
CELLS = 50_000_000  # rows x dimensions, and clusters x dimensions^2
TABLE_COLUMNS = 4_096  # in an audit, which scores by members and so needs no covariances
SPARSE_COLUMNS = 1_000_000
TABLE_CELLS = 100_000_000  # in an audit: rows x columns, or a sparse table's stored values
CLUSTERS = 1_000  # with coordinates; a histogram may have as many as it has rows
KEEPS = 1_000  # values of `keep`, or `budgets`, in one match
POINTS = 10**15  # the sum of all counts, which a float64 and a JSON reader still hold exactly
BUDGET = 2**62
TABLE_BYTES = 256 * 2**20  # after unpacking
SCENARIO_BYTES = 16 * 2**20
STORED_BYTES = 2**30  # a witness or a result
NESTING = 16
MATCHES = 1_000_000
WORKERS = 1024
SETTINGS = 10_000  # cells of one sweep


def require(amount: int, limit: int, what: str, cure: str) -> None:
    if amount > limit:
        raise InputError(f"{amount:,} {what} is past the limit of {limit:,}; {cure}")
