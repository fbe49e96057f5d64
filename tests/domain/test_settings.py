import re
from pathlib import Path

import msgspec
import pytest

from edge_runtime import Recognizer
from edge_runtime.domain.config import load_settings, parse_settings
from edge_runtime.domain.errors import ConfigError
from edge_runtime.domain.settings import Settings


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


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[door]\nrelay_pni = 17", "Did you mean `relay_pin`?"),
        ("[door]\nUnlock-Seconds = 3", "Did you mean `unlock_seconds`?"),
        ("[dor]\nexit_pin = 5", "Did you mean [door]?"),
        ("timezone = 'UTC'", "Did you mean `time_zone` under [site]?"),
        ("[door]\nlamp_pin = 5", "Did you mean `lamp_pin` under [camera]?"),
        ("[door]\nrelay_pin = 17", "go together"),
        ("[door]\nexit_pin = 5\n[camera]\nlamp_pin = 5", "pin 5 is given two jobs"),
        ("[site]\ntime_zone = 'CEST'", "no time zone"),
        ("[camera]\nstrobe = true", "needs lamp_pin"),
        ("[osdp]\nport = 'x'\naddress = 1\nkey = '303132333435363738393a3b3c3d3e3f'", "public"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(text, advice):
    with pytest.raises(ConfigError, match=re.escape(advice)):
        parse_settings(text, Path("config.toml"))


def test_the_example_and_the_manual_have_every_key():
    root = Path(__file__).parents[2]
    example = (root / "deploy/config.toml").read_text().replace("YOUR_KEY", "ab" * 16)
    assert not parse_settings(example, root).has_door
    everything = parse_settings(re.sub(r"^# (?=\[|\w+ = )", "", example, flags=re.M), root)
    manual = (root / "docs/settings.md").read_text()
    for table in msgspec.structs.astuple(everything):
        assert all(f"`{key}`" in manual for key in table.__struct_fields__)


def test_a_choice_may_be_in_any_letter_case():
    door = parse_settings('[door]\nrelay_pin = 17\nrelay_active = "HIGH"', Path()).door
    assert door.relay_active == "high"
