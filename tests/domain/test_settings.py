import pytest

from edge_runtime import Recognizer
from edge_runtime.domain.errors import ConfigError
from edge_runtime.domain.settings import Settings, load_settings


def test_no_file_means_the_defaults(home):
    assert load_settings(home) == Settings()


def test_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "config.toml").write_bytes(b"\xef\xbb\xbf[matching]\r\nfalse_match_rate = 1e-5\r\n")
    assert load_settings(tmp_path).matching.false_match_rate == 1e-5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[matching]\nfalse_mach_rate = 1e-5", "false_mach_rate"),
        ("[matching]\nfalse_match_rate = 0.5", "<= 0.01"),
        ("[matching]\nfalse_match_rate = nan", "false_match_rate"),
        ("[matching]\nfalse_match_rate = 1e-12", "lowest"),
        ("[crop]\nleft = 1", "top"),
        ("[crop", "line 1|end of document"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        Recognizer.open(tmp_path)


def test_a_named_file_must_exist(home):
    with pytest.raises(ConfigError, match=r"gone\.toml"):
        load_settings(home, "gone.toml")
