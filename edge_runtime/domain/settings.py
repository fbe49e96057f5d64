"""What the configuration file may hold. docs/settings.md explains each key."""

import re
import zoneinfo
from collections import Counter
from ipaddress import ip_address
from socket import gethostname
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

LOOSEST_RATE = 0.01
SIMULATED_CAMERA = "simulated:live"  # it shows whichever synthetic hand the console asks for

Pin = Annotated[int, Meta(ge=2, le=27)]  # BCM numbers
Level = Literal["high", "low"]
Days = Annotated[int, Meta(ge=1, le=36_500)]
Text = Annotated[str, Meta(min_length=1)]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class FixedCrop(Table, frozen=True):
    """The square of a guided rig's frame that the subject always fills, in pixels and degrees."""

    left: Annotated[float, Meta(ge=0, le=1e5)]
    top: Annotated[float, Meta(ge=0, le=1e5)]
    size: Annotated[float, Meta(ge=32, le=1e5)]
    turn: Annotated[float, Meta(ge=-360, le=360)] = 0


class SiteSettings(Table, frozen=True):
    time_zone: str | None = None
    out_of_touch_minutes: Annotated[float, Meta(ge=0.05, le=100_000)] = 60

    def __post_init__(self) -> None:
        try:
            self.zone  # noqa: B018
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise ValueError(f"{self.time_zone!r} is no time zone, such as Europe/Paris") from error

    @property
    def beat_seconds(self) -> float:
        """How often a follower reports, if nothing happens."""
        return min(10, 60 * self.out_of_touch_minutes / 4)

    @property
    def zone(self) -> zoneinfo.ZoneInfo | None:
        return None if self.time_zone is None else zoneinfo.ZoneInfo(self.time_zone)


class MatchingSettings(Table, frozen=True):
    models: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=4)] = ("palm",)
    false_match_rate: Annotated[float, Meta(gt=0, le=LOOSEST_RATE)] | None = None


class CameraSettings(Table, frozen=True):
    source: str = "webcam:0"
    width: Annotated[int, Meta(ge=160, le=4096)] = 640
    height: Annotated[int, Meta(ge=120, le=4096)] = 480
    exposure_us: Annotated[int, Meta(ge=20, le=30_000)] | None = None
    focus_cm: Annotated[float, Meta(ge=3, le=1000)] = 15
    tuning: Text | None = None
    lamp_pin: Pin | None = None
    lamp_active: Level = "high"
    strobe: bool = False
    recordings_drive_outputs: bool = False

    def __post_init__(self) -> None:
        if self.strobe and self.lamp_pin is None:
            raise ValueError("strobe needs lamp_pin")


class DoorSettings(Table, frozen=True):
    relay_pin: Pin | None = None
    relay_active: Level | None = None
    unlock_seconds: Annotated[float, Meta(ge=0.1, le=60)] = 5
    held_open_seconds: Annotated[float, Meta(ge=0.1, le=3600)] = 30
    exit_pin: Pin | None = None
    contact_pin: Pin | None = None
    tamper_pin: Pin | None = None
    fire_pin: Pin | None = None
    green_pin: Pin | None = None
    amber_pin: Pin | None = None
    red_pin: Pin | None = None
    buzzer_pin: Pin | None = None
    alarm_pin: Pin | None = None
    simulated_pins: Text | None = None

    def __post_init__(self) -> None:
        if (self.relay_pin is None) != (self.relay_active is None):
            raise ValueError('relay_pin and relay_active ("high" or "low") go together')

    @property
    def pins(self) -> dict[str, int]:
        """Those that are wired, by their role."""
        return {
            name.removesuffix("_pin"): pin
            for name, pin in msgspec.structs.asdict(self).items()
            if name.endswith("_pin") and pin is not None
        }


class AccessSettings(Table, frozen=True):
    second_factor: bool = False
    face_alone: bool = False
    cards_alone: Literal["without-palm", "everyone", "nobody"] = "without-palm"
    failures: Annotated[int, Meta(ge=2, le=100)] = 5
    pause_seconds: Annotated[float, Meta(ge=1, le=600)] = 10
    reader: Text | None = None


class OsdpSettings(Table, frozen=True):
    port: Text
    address: Annotated[int, Meta(ge=0, le=126)]
    key: Annotated[str, Meta(pattern="^[0-9a-fA-F]{32}$")]
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    bits: Literal[26, 34] = 34

    def __post_init__(self) -> None:
        if bytes.fromhex(self.key) in (bytes(range(0x30, 0x40)), bytes(16)):
            raise ValueError("that key is public. Make one with: openssl rand -hex 16")


class MqttSettings(Table, frozen=True):
    host: Text
    port: Annotated[int, Meta(ge=1, le=65535)] = 8883
    tls: bool = True
    ca_file: Text | None = None
    username: Text | None = None
    password: Text | None = None
    name: Annotated[str, Meta(pattern="^[A-Za-z0-9_-]{1,60}$")] = "door"
    send_names: bool = False


class RetentionSettings(Table, frozen=True):
    most_events: Annotated[int, Meta(ge=100)] = 1_000_000
    event_days: Days | None = None
    expired_days: Days | None = None
    unseen_days: Days | None = None


class BackupSettings(Table, frozen=True):
    folder: Text
    keep: Annotated[int, Meta(ge=1, le=1000)] = 7


class ConsoleSettings(Table, frozen=True):
    enabled: bool = True
    address: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 8470
    names: tuple[str, ...] = ()
    certificate: Text | None = None
    key: Text | None = None

    def __post_init__(self) -> None:
        ip_address(self.address)
        if (self.certificate is None) != (self.key is None):
            raise ValueError("certificate and key go together")

    @property
    def has_tls(self) -> bool:
        """There is no way to have it off beyond loopback."""
        return bool(self.certificate) or not ip_address(self.address).is_loopback

    @property
    def url(self) -> str:
        address = ip_address(self.address)
        host = f"[{address}]" if address.version == 6 else str(address)
        host = f"{gethostname()}.local" if address.is_unspecified else host
        return f"http{'s' * self.has_tls}://{host}:{self.port}"


class Settings(Table, frozen=True):
    site: SiteSettings = SiteSettings()
    matching: MatchingSettings = MatchingSettings()
    camera: CameraSettings = CameraSettings()
    crop: FixedCrop | None = None
    door: DoorSettings = DoorSettings()
    access: AccessSettings = AccessSettings()
    console: ConsoleSettings = ConsoleSettings()
    osdp: OsdpSettings | None = None
    mqtt: MqttSettings | None = None
    retention: RetentionSettings = RetentionSettings()
    backup: BackupSettings | None = None

    def __post_init__(self) -> None:
        uses = Counter(filter(None, [*self.door.pins.values(), self.camera.lamp_pin]))
        if shared := [pin for pin, count in uses.items() if count > 1]:
            raise ValueError(f"pin {shared[0]} is given two jobs")

    @property
    def has_door(self) -> bool:
        """Otherwise edgeid only says who is there."""
        return self.door.relay_pin is not None or self.osdp is not None


def is_camera(source: str) -> bool:
    return bool(re.fullmatch(r"picamera(:\d)?|webcam(:\d{1,3}|:/.+)?", source))
