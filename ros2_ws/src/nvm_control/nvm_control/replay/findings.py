"""What a replay found, in plain words. Repeats of one finding merge into a span of time."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

_MERGE_WITHIN = 2.5  # s
_MAX_SPANS = 10  # Of one kind. Beyond, the last but one takes in those before the last.


@dataclass
class _Span:
    start: float
    end: float
    text: str
    size: float


def sentence(text: str) -> str:
    """A node's diagnostic as a finding. A name such as `cmd_vel` keeps its spelling."""
    return f"{text if '_' in text.split()[0] else text[0].upper() + text[1:]}."


class Findings:
    def __init__(self) -> None:
        self._spans: dict[str, list[_Span]] = defaultdict(list)

    def note(
        self, kind: str, time: float, text: str, end: float | None = None, size: float = 0.0
    ) -> None:
        """Of the findings that merge, the text of the greatest `size` is kept."""
        spans, end = self._spans[kind], time if end is None else end
        if not spans or time - spans[-1].end > _MERGE_WITHIN:
            spans.append(_Span(time, end, text, size))
        if len(spans) > _MAX_SPANS:
            spans[-3].end = spans[-2].end
            del spans[-2]
        last = spans[-1]
        last.end = max(last.end, end)
        if size > last.size:
            last.text, last.size = text, size

    def withdraw(self, *kinds: str) -> None:
        """Those that another finding explains."""
        for kind in kinds:
            self._spans.pop(kind, None)

    def __contains__(self, kind: str) -> bool:
        return kind in self._spans

    def listed(self) -> list[dict[str, Any]]:
        found = [(span, kind) for kind, spans in self._spans.items() for span in spans]
        return [
            {
                "kind": kind,
                "time_s": round(max(span.start, 0), 2),
                "end_s": round(max(span.end, 0), 2),
                "text": span.text,
            }
            for span, kind in sorted(found, key=lambda pair: pair[0].start)
        ]
