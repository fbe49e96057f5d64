import numpy as np
import pytest

from edge_runtime.inference.bundle import Bundle

torch = pytest.importorskip("torch", reason='needs the "export" extra')
pytestmark = pytest.mark.filterwarnings("ignore")  # PyTorch's exporters warn of their own insides


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    from edge_export.training import loop

    def run(checkpoint, fail_after=None):
        drawn = []

        def batch(rng):
            if len(drawn) == fail_after:
                raise KeyboardInterrupt
            drawn.append(rng.standard_normal((4, 1, 8, 8), np.float32))
            return {"image": drawn[-1]}

        class Network(torch.nn.Conv2d):
            def forward(self, image):
                return {"map": super().forward(image)}

        def losses(outputs, batch):
            return {"copy": (outputs["map"] - batch["image"]).square().mean()}

        torch.manual_seed(0)
        task = loop.Task("toy", Network(1, 1, 3, padding=1), batch, losses, steps=30)
        loop.train(task, 0, tmp_path / checkpoint)
        return task.network.weight, len(drawn)

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 10)
    with pytest.raises(KeyboardInterrupt):
        run("broken.pt", fail_after=25)
    resumed, steps = run("broken.pt")
    assert steps == 10
    assert torch.equal(resumed, run("unbroken.pt")[0])


def test_a_short_run_ends_in_a_whole_verified_bundle(edgeid, tmp_path):
    assert edgeid("train", "--out", tmp_path / "new", "--effort", 0.003).exit_code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["new"]
    bundle = Bundle.load(tmp_path / "new")
    assert bundle.self_test() > 0.99
    assert bundle.manifest.calibration is None
    assert not any(b"site-packages" in path.read_bytes() for path in bundle.folder.iterdir())
    assert edgeid("train", "--out", tmp_path / "new").exit_code == 2
