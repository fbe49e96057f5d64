"""One of Lecca's texture descriptors as a bundle. Nothing is fitted but the score calibration."""

from edge_export.convert.bundles import Contents, Published, publish
from edge_export.convert.source import ExportError, Remark
from edge_export.convert.validation import Validation
from edge_export.recipes.plan import Plan
from edge_export.samples import Reading
from edge_runtime.evaluation.dataset import list_items
from edge_runtime.inference.manifest import Training
from edge_runtime.modalities.texture.joint import JointMaps
from edge_runtime.modalities.texture.modality import STAGES_VERSION


def carry_out(plan: Plan, reading: Reading, remark: Remark) -> Published:
    assert plan.folder
    try:
        JointMaps(**plan.options)
    except ValueError as error:
        raise ExportError(f"These options do not go together: {error}.") from error
    name = plan.folder.resolve().name
    training = Training(f"Calibrated on {name}.", "It holds no weights.", plan.command)
    contents = Contents("texture", training, {"stages": STAGES_VERSION, **plan.options})
    validation = Validation(name, list_items(plan.folder), reading, must_calibrate=False)
    published = publish(contents, plan.out, validation)
    assert published.errors
    remark(f"On {name}, it has an EER of {published.errors.equal_error['']:.2%}.")
    return published
