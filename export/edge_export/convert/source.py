"""A trained model as export sees it, whichever tool it came from."""

import io
import logging
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.errors import EdgeIdError
from edge_runtime.inference.engines import Engine, without_stderr

Shape: TypeAlias = tuple[int | None, ...]  # of one input, with no batch axis. None is any length.
Quantise: TypeAlias = Callable[[Collection[str]], bytes]  # given the layers to leave in float
Remark: TypeAlias = Callable[[str], object]  # tells the user what is going on


class ExportError(EdgeIdError):
    """A model cannot be trained, converted or verified. No bundle was written."""


class Graph(Protocol):
    """A file that a device's engine can run: one image in, named outputs out."""

    @property
    def suffix(self) -> str: ...

    @property
    def content(self) -> bytes: ...

    @property
    def is_quantised(self) -> bool: ...

    def calibrated(self, inputs: Array) -> AbstractContextManager[tuple[Sequence[str], Quantise]]:
        """Measure the tensors' ranges once. Gives the layers in order, and a way to quantise."""


@dataclass(frozen=True)
class Source:
    run: Engine  # the model itself, in its own framework: the truth that graphs are held to
    graphs: Callable[[Array], Iterator[Graph]]  # converts it, given a typical input
    shape: Shape | None = None  # if the model declares it
    levels: tuple[float, float] | None = None  # the inputs that a quantised model can tell apart


@contextmanager
def attempting(what: str) -> Iterator[None]:
    """Silence other people's code, and report its failure as a failure to do `what`."""
    chatter = io.StringIO()
    logging.disable(logging.CRITICAL)
    try:
        with (
            without_stderr(),
            redirect_stdout(chatter),
            redirect_stderr(chatter),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    except EdgeIdError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:400]
        raise ExportError(f"Could not {what}. {type(error).__name__}: {cause}") from error
    finally:
        logging.disable(logging.NOTSET)


def choose_output(outputs: Sequence[str], inner: Sequence[str], wanted: str | None) -> str:
    """The only output, or the one that was asked for: by its name or number, or an inner tensor."""
    numbered = {str(number): name for number, name in enumerate(outputs)}
    if wanted is None and len(outputs) == 1:
        return outputs[0]
    if wanted is not None and (wanted in outputs or wanted in inner):
        return wanted
    if wanted in numbered:
        return numbered[wanted]
    problem = "The model has several outputs" if wanted is None else f"There is no {wanted!r}"
    late = f", or something inside it, such as {', '.join(inner[-6:])}" if inner else ""
    raise ExportError(f"{problem}. Name the embedding with --output: {', '.join(outputs)}{late}.")


def check_one_input(count: int) -> None:
    if count != 1:
        raise ExportError(f"The model takes {count} inputs. It must take one image and no more.")
