import pytest

from town import MOSQUITTO, Town


@pytest.fixture
def town(tmp_path):
    """A running broker and primary."""
    if not MOSQUITTO:
        pytest.skip("mosquitto is not installed")
    with Town(tmp_path, back=tmp_path / "home") as town:
        town.start("broker", "front")
        yield town
    for log in tmp_path.glob("*.log"):
        assert "Traceback" not in log.read_text()
