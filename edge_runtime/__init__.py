"""Offline recognition: capture -> preprocess -> infer -> match against a local store."""

from typing import TYPE_CHECKING, Any

from edge_runtime.domain.errors import EdgeIdError
from edge_runtime.domain.results import Hint, Outcome, Result

if TYPE_CHECKING:
    from edge_runtime.recognizer import Recognizer

__all__ = ["EdgeIdError", "Hint", "Outcome", "Recognizer", "Result"]


def __getattr__(name: str) -> Any:
    # On demand, so that `edgeid --help` loads neither NumPy nor OpenCV.
    if name == "Recognizer":
        from edge_runtime.recognizer import Recognizer

        return Recognizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
