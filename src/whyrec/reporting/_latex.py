"""Tables as a LaTeX document that any engine compiles, with users' text kept as text."""

import unicodedata
from collections.abc import Iterable, Sequence

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, LaTeX would read either as an option of the \\ before it.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}
# The combining marks that LaTeX's own fonts can put on a letter.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_PREAMBLE = r"""\documentclass{article}
\usepackage[landscape,margin=15mm]{geometry}
% A table needs these two packages and this command, wherever it is pasted.
\usepackage{booktabs,longtable}
\newcommand{\stacked}[2]{\begin{tabular}[t]{@{}r@{}}#1\\[-1pt]{\scriptsize#2}\end{tabular}}
\begin{document}
\small"""


def latex_text(text: str) -> str:
    """A letter that pdfLaTeX has no glyph for is written as its code point."""
    return "".join(map(_character, " ".join(text.split()))).replace("--", "-{}-{}")


def _character(character: str) -> str:
    if character in _SIGNS or (character.isascii() and character.isprintable()):
        return _SIGNS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, marks = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and marks in _ACCENTS:
        return f"\\{_ACCENTS[marks]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"


def latex_table(
    title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], labels: int
) -> str:
    """`rows` are LaTeX already. The first `labels` columns hold text, and the rest figures."""
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{'l' * labels}{'r' * (len(headers) - labels)}}}",
            rf"\caption{{{latex_text(title)}}} \\",
            r"\toprule",
            rf"{' & '.join(map(latex_text, headers))} \\",
            r"\midrule\endhead",
            *(rf"{' & '.join(row)} \\" for row in rows),
            r"\bottomrule",
            r"\end{longtable}",
        ]
    )


def latex_document(blocks: Iterable[str]) -> str:
    return "\n\n".join([_PREAMBLE, *blocks, "\\end{document}\n"])
