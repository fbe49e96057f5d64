"""From a trained model to verified graphs in a bundle."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it must be set before onnxruntime is imported
