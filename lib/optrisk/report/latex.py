"""Tables as LaTeX, for a document that loads booktabs and adjustbox."""

import math
import unicodedata

from optrisk.report.cells import Typeset, TypesetLine

LINES_PER_PAGE = 45

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "θ": "theta", "λ": "lambda"}
_GREEK |= {"μ": "mu", "ρ": "rho", "σ": "sigma", "τ": "tau", "χ": "chi", "Γ": "Gamma", "Δ": "Delta"}
_MATHS = {
    "⊥": r"^\perp",
    "≤": r"\le",
    "≠": r"\ne",
    "≥": r"\ge",
    "×": r"\times",
    "−": "-",
    "±": r"\pm",
}
_MATHS |= {"²": "^2", "¹": "^1", "<": "<", ">": ">", "|": "|", "→": r"\to", "√": r"\surd"}
_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${code}$" for character, code in _MATHS.items()},
    **{character: f"$\\{name}$" for character, name in _GREEK.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",  # After a line break, a bracket or star would be read as its argument.
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
    "\N{EM SPACE}": r"\quad{}",
    "–": "--",
    "—": "---",
    "’": "'",
}


def escape(text: str) -> str:
    """`text` as it should print. A character that pdfLaTeX cannot set shows as its code point."""
    return "".join(_ESCAPES.get(character) or _settable(character) for character in text)


def _settable(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    if base.isascii() and base.isprintable() and ord(character) < 0x100:
        return character
    return f"{{[}}U+{ord(character):04X}{{]}}"


def latex_table(layout: Typeset) -> str:
    """One float, or several with the same number if the table is too long for a page."""
    width = len(layout.headings) + 1
    count = sum(len(lines) for _, lines in layout.panels)
    page_length = count / max(math.ceil(count / LINES_PER_PAGE), 1)
    pages: list[list[str]] = [[]]
    position = 0
    for panel, lines in layout.panels:
        heading = _row([rf"\multicolumn{{{width}}}{{l}}{{\itshape {escape(panel)}}}"])
        for number, line in enumerate(lines):
            if line.starts_row and position >= len(pages) * page_length:
                pages.append([])
            if number == 0 or not pages[-1]:
                pages[-1] += [r"\midrule", heading] if panel else [r"\midrule"]
            pages[-1].append(_numbers(line))
            position += 1
    floats = [_float(layout, body, number > 0) for number, body in enumerate(pages)]
    return "\n".join([r"% Needs \usepackage{booktabs,adjustbox}", *floats, ""])


def _float(layout: Typeset, body: list[str], continued: bool) -> str:
    return "\n".join(
        [
            r"\begin{table}[htbp]" + r"\addtocounter{table}{-1}" * continued,
            r"\centering",
            rf"\caption{{{'(Continued) ' * continued}{escape(layout.title)}}}",
            r"\begin{adjustbox}{max width=\linewidth,max totalheight=0.75\textheight}",
            rf"\begin{{tabular}}{{l{'c' * len(layout.headings)}}}",
            r"\toprule",
            *_group_lines(layout),
            _row(["", *map(escape, layout.headings)]),
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\par\smallskip",
            rf"\parbox{{\linewidth}}{{\footnotesize {escape(' '.join(layout.notes))}}}",
            r"\end{table}",
        ]
    )


def _group_lines(layout: Typeset) -> list[str]:
    if not layout.groups:
        return []
    cells, rules, column = [""], [], 2
    for name, span in layout.groups:
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(name)}}}")
        if name:
            rules.append(rf"\cmidrule(lr){{{column}-{column + span - 1}}}")
        column += span
    return [_row(cells), "".join(rules)]


def _numbers(line: TypesetLine) -> str:
    cells = [
        escape(cell).replace("-", "$-$") + (rf"\rlap{{$^{{{'*' * stars}}}$}}" if stars else "")
        for cell, stars in zip(line.cells, line.stars, strict=True)
    ]
    return _row([escape(line.label), *cells])


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
