"""The answer to a design question, and what it rests on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fieldsim.case.check_names import ARC
from fieldsim.rating.assessment import Assessment
from fieldsim.sizing.optimum import most_runs
from fieldsim.sizing.question import Question
from fieldsim.sizing.search import Margins, Point, least

# A check binds if its margin is within this factor of the target.
BINDING = 1.03
# A point counts as next to the answer if it is within this share of each key's range.
BESIDE = 0.03


@dataclass(frozen=True, eq=False)
class Answer:
    question: Question
    trials: dict[Point, Margins]
    """The margins of every point that was tried, in the order of the trials."""
    invalid_points: dict[Point, str]
    """The reason why a point that was tried gives no part, by point."""
    point: Point
    """The answer or, if no trial passes, the one that came closest."""
    assessment: Assessment
    """The assessment of that point."""
    beyond: Point | None = None
    """For a single key: the nearest point on the unsafe side, or None if the range ends at the answer."""

    @property
    def margin(self) -> float:
        return least(self.trials[self.point])

    @property
    def passes(self) -> bool:
        return self.margin >= self.question.margin

    @property
    def values(self) -> dict[str, float] | None:
        return self.question.values(self.point) if self.passes else None

    def objective(self, point: Point) -> float:
        return self.question.objective(self.assessment.case, point)

    @property
    def value(self) -> float | None:
        """The value of the key that is minimised, or else of the only key. It is None if no trial passes."""
        return self.objective(self.point) if self.passes else None

    @property
    def governing(self) -> str:
        """The check that fails just beyond the answer, or else the one with the least margin."""
        margins = (self.beyond and self.trials[self.beyond]) or self.trials[self.point]
        return min(margins, key=margins.__getitem__)

    @property
    def binding(self) -> list[str]:
        """The checks that have next to no margin left, the tightest first."""
        margins = self.trials[self.point]
        threshold = BINDING * self.question.margin
        return [name for name in sorted(margins, key=margins.__getitem__) if margins[name] < threshold]

    @property
    def safe_side(self) -> str | None:
        """Whether the values "above" or "below" the answer pass. An optimum has no such side."""
        if self.question.minimise or not self.passes:
            return None
        is_lowest = self.point[0] == self.question.ranges[self.question.key].low
        return "above" if (self.point > self.beyond if self.beyond else is_lowest) else "below"

    def note(self, title: Callable[[str], str] = str) -> str:
        """Return what stops the search from going further. `title` gives the words for the name of a check."""

        def named(check: str) -> str:
            return "the margin of arc inception" if check == ARC else f"the check {title(check)}"

        if not self.passes:
            return self._failure_note(named)
        text = self._optimum_note(named) if self.question.minimise else self._edge_note(named)
        verdict = self.assessment.verdict
        return f"{text} {verdict.note}" if verdict and verdict.note else text

    def _failure_note(self, named: Callable[[str], str]) -> str:
        question = self.question
        ranges = " and ".join(f"{key} from {each.low:g} to {each.high:g}" for key, each in question.ranges.items())
        closest = question.in_words(self.point) if question.minimise else f"{self.point[0]:g}"
        return (
            f"No {'trial with' if question.minimise else 'value of'} {ranges} reaches a margin of {question.margin:g}: "
            f"{named(self.governing)} stops it. The closest is {self.margin:.3g}, at {closest}."
        )

    def _edge_note(self, named: Callable[[str], str]) -> str:
        (value,) = self.point
        if not self.beyond:
            text = f"The range ends at {value:g}, which still passes. Widen it to find the limit."
        elif self.beyond in self.invalid_points:
            text = f"{self.beyond[0]:g} gives no part. {self.invalid_points[self.beyond]}"
        else:
            text = f"At {self.beyond[0]:g}, {named(self.governing)} falls short."
        failing = (each for (each,), margins in self.trials.items() if least(margins) < self.question.margin)
        if later := [each for each in failing if (each > value) == (self.safe_side == "above")]:
            text += f" It fails again at {min(later, key=lambda each: abs(each - value)):g}."
        return text

    def _optimum_note(self, named: Callable[[str], str]) -> str:
        ranges, sentences = self.question.ranges, []
        if self.binding:
            sentences.append(f"The answer is limited by {' and '.join(map(named, self.binding))}.")
        else:
            sentences.append(f"No check binds: the least margin is {self.margin:.3g}, in {named(self.governing)}.")
        for (key, limits), value in zip(ranges.items(), self.point, strict=True):
            if min(share := limits.share_of(value), 1 - share) < BESIDE / 3:
                sentences.append(f"{key} is at the end of its range, so a wider range may do better.")
        for point, reason in reversed(self.invalid_points.items()):
            steps = zip(ranges.values(), point, self.point, strict=True)
            if all(abs(limits.share_of(a) - limits.share_of(b)) < BESIDE for limits, a, b in steps):
                sentences.append(f"Just beside it there is no part. {reason}")
                break
        if len(self.trials) - len(self.invalid_points) >= most_runs(len(ranges)):
            sentences.append("The search used all its runs, so narrower ranges about this answer may improve on it.")
        return " ".join(sentences)

    def trial_rows(self) -> list[dict[str, Any]]:
        rows = []
        for point, margins in self.trials.items():
            value = self.objective(point)
            row: dict[str, Any] = {"value": None if math.isnan(value) else value, "values": self.question.values(point)}
            rows.append(
                row | {"margin": least(margins), "margins": dict(margins), "refusal": self.invalid_points.get(point)}
            )
        return rows
