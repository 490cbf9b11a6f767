"""Summaries as LaTeX tables, in which a user's text stays text."""

from ..support.words import plain
from .text_table import TextTable

_ESCAPES = str.maketrans({
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}",
    "≤": r"$\leq$", "±": r"$\pm$", "'": r"\textquotesingle{}", '"': r"\texttt{\char34}",
    "\ufffd": "?", "\u2068": "", "\u2069": "",
})  # fmt: skip


def latex(tables: list[TextTable]) -> str:
    """Tabulars that need no package. Names in other scripts than Latin need XeLaTeX or LuaLaTeX, and a font."""
    lines = []
    for table in tables:
        rows = [
            " & ".join(plain(cell).translate(_ESCAPES).replace("--", "-{}-{}") for cell in row) + r" \\"
            for row in [table.header, *table.rows]
        ]
        lines += [rf"\begin{{tabular}}{{{'l' * len(table.header)}}}", r"\hline", rows[0], r"\hline", *rows[1:]]
        lines += [r"\hline", r"\end{tabular}", ""]
    return "\n".join(lines)
