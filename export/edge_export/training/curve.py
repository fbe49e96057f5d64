"""Learning curves, as a table and as a picture."""

import csv
import io
from collections.abc import Mapping

from matplotlib.figure import Figure

from edge_export.training.loop import Curve


def curve_files(curves: Mapping[str, Curve]) -> dict[str, bytes]:
    """`ROLE.curve.csv` for each network, and one `curve.png` with a row for each."""
    figure = Figure((11, 3.6 * len(curves)), layout="constrained")
    rows = figure.subplots(len(curves), 2, squeeze=False)
    for (role, curve), (training, held_out) in zip(curves.items(), rows, strict=True):
        for name in list(curve[0])[1:]:
            axes = held_out if name.startswith("held-out") else training
            axes.plot(
                [point["step"] for point in curve], [point[name] for point in curve], label=name
            )
        for axes, title in ((training, "training"), (held_out, "held-out people")):
            axes.set(title=f"{role}: {title}", xlabel="step")
            axes.grid(alpha=0.3)
            axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    tables = {f"{role}.curve.csv": _table(curve) for role, curve in curves.items()}
    return tables | {"curve.png": picture.getvalue()}


def _table(curve: Curve) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(curve[0]))
    writer.writeheader()
    writer.writerows({name: round(value, 5) for name, value in point.items()} for point in curve)
    return text.getvalue().encode()
