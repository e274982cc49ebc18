"""A fit in words: the table behind `summary()` and the notebook display.

Its own words are plain ASCII, so that any console can print them.
"""

from html import escape
from typing import NamedTuple

import numpy as np

from splinestudy._inputs.data import Table
from splinestudy.practice.explanation import Explanation
from splinestudy.practice.robust import played_down
from splinestudy.practice.verdicts import verdicts
from splinestudy.selection import STEP, scan_grid

CRITERION_NAMES = {
    "aicc": "AICc", "bic": "BIC", "cv": "CV", "gcv": "GCV", "maic": "mAIC", "reml": "REML",
}  # fmt: skip


class Report(NamedTuple):
    """A titled table that shows itself as text or in a notebook.

    Attributes
    ----------
    rows
        The table's text, by the name of the row.
    values
        The numbers behind it. A check that could not be made is NaN.
    """

    title: str
    rows: dict[str, str]
    values: dict[str, float]

    def __repr__(self) -> str:
        width = max(map(len, self.rows))
        return "\n".join([self.title, *(f"  {k:<{width}}  {v}" for k, v in self.rows.items())])

    def _repr_html_(self) -> str:
        cells = "".join(
            f'<tr><th style="text-align:left">{escape(name)}</th>'
            f'<td style="text-align:left;white-space:normal">{escape(value)}</td></tr>'
            for name, value in self.rows.items()
        )
        # MathJax joins no delimiters across elements, so a column's $ or \( stays as typed.
        title = escape(self.title).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
        return (
            '<table class="dataframe tex2jax_ignore mathjax_ignore">'
            f'<caption style="caption-side:top">{title}</caption><tbody>{cells}</tbody></table>'
        )


def describe(table: Table, solution: Explanation, sigma: float) -> Report:
    """What was fitted, how smooth it came out, and what the default found and did."""
    penalty = solution.options.penalty
    how = solution.options.smoothness
    working = solution.working or solution
    noise = working.noise
    notes = [remedy.note for remedy in solution.applied.values() if remedy.note]
    asked, kept, lam, edf, score = solution.attempt()
    rows = {
        "rows used": f"{table.sample.n:,} of {table.size:,}",
        "degree": str(penalty.degree),
        "knots": f"{kept:,} interior, {solution.options.knots_in_words}",
        "penalty": penalty.name,
        "lambda": f"{lam:.4g}, {_how_chosen(solution)}",
        "edf": f"{edf:.2f}",
        "sigma": "unknown: the curve interpolates" if np.isnan(sigma) else f"{sigma:.4g}",
        f"{CRITERION_NAMES[how.criterion]} score": f"{score:.6g}",
    }
    if kept < asked:
        rows["knots"] += f" ({asked:,} asked for)"
    if penalty.name != "truncated":
        rows["penalty"] += f", order {penalty.order}"
    if how.criterion == "maic":
        rows["lambda of the penalized likelihood"] = f"{lam / solution.rss[0]:.4g}"
    if penalty.periodic:
        rows["period"] = table.sample.axis.length_in_words(1.0)
    if noise.kinds:
        rows["noise"] = f"{noise.in_words()}. The fit and its bands allow for this"
    others = {kind for _, rival in working.rivals for kind in rival.noise.kinds} - {*noise.kinds}
    if others:
        kinds = " or ".join(f"noise={kind!r}" for kind in sorted(others))
        rows["bands"] = f"wider, as {kinds} fits about as well"
    if notes:
        rows["remedies"] = "; ".join(notes)
    values = {"n": table.sample.n, "knots": kept, "lam": lam, "edf": edf, "sigma": sigma}
    if solution.shares is not None:
        rows["outliers"], values["outliers"] = played_down(solution.shares, table.sample)
    values = {name: float(value) for name, value in (values | {"score": score}).items()}
    return Report(f"Penalized spline of {table.labels[1]} on {table.labels[0]}", rows, values)


def with_checks(report: Report, solution: Explanation) -> Report:
    """Add checks of the residuals, for the assumptions that the bands rest on."""
    rows, values = verdicts(solution)
    if "outliers" in report.rows:  # a robust fit has named them, and its pseudo-data hide them
        rows.pop("outliers", None)
    return Report(report.title, report.rows | rows, values | report.values)


def _how_chosen(solution: Explanation) -> str:
    how = solution.options.smoothness
    name = CRITERION_NAMES[how.criterion]
    if how.lam is not None:
        return "as given"
    if how.df is not None:
        return "to reach the df given"
    if how.grid is not None:
        return f"by {name} on the grid given"
    if solution.working:
        return f"by {name}, with the outliers pulled in"
    model = solution.model
    if any(remedy.sets_lam for remedy in solution.applied.values()):
        return f"by {name}, together with the shape of the penalty"
    nearby = model.score(how.criterion, solution.lam * np.exp([[-STEP], [STEP]]))
    if nearby.min() < solution.score[0] - 1e-4 * max(abs(nearby[0, 0] - nearby[1, 0]), 1e-2):
        return f"a fallback: {name} keeps falling toward interpolation"
    if model.score(how.criterion, scan_grid(model)[:, None]).min() < solution.score[0] - 1e-4:
        return f"at a local minimum of {name}, as its lowest would interpolate or lose a cycle"
    return f"by {name}"
