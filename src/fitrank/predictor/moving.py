"""Names that callers are leaving for `Saved`."""

from typing import Any

from fitrank.predictor.saved import Saved


class _Absent(type):
    def __call__(cls, reason: str) -> Any:
        return Saved.absent(reason)

    def __instancecheck__(cls, saved: Any) -> bool:
        return not saved


class Absent(metaclass=_Absent):
    pass


InMemory, Kept, kept_in = Saved.of, Saved, Saved.in_folder
