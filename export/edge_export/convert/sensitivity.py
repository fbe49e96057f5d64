"""Find the layers that int8 harms most, without trying each one."""

from collections.abc import Callable, Collection, Iterator, Sequence


def sensitive_layers(
    layers: Sequence[str], harm: Callable[[Collection[str]], float]
) -> Iterator[str]:
    """The layers, the worst first. `harm` measures a graph in which those given stay in float.

    Rounding errors add up, so a run of layers can be judged by quantising it alone. The most
    harmful run is halved until it is one layer.
    """
    runs = {tuple(layers): 1.0}
    while runs:
        worst = max(runs, key=runs.__getitem__)
        del runs[worst]
        if middle := len(worst) // 2:
            runs |= {half: harm({*layers} - {*half}) for half in (worst[:middle], worst[middle:])}
        else:
            yield from worst
