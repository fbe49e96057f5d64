"""What the checks look at, each part opened once, and what they find."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from edge_runtime.camera.feed import Feed
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.settings import Settings
from edge_runtime.service.api import Client
from edge_runtime.store.database import Database


class State(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "fault"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    state: State
    text: str
    remedy: str | None = None


@dataclass(frozen=True)
class Patient:
    home: Path
    config: Path | None
    stack: ExitStack
    in_force: Settings | None = None  # if they are known without reading the file

    @cached_property
    def settings(self) -> Settings:
        return self.in_force or load_settings(self.home, self.config)

    @cached_property
    def database(self) -> Database:
        return self.stack.enter_context(closing(Database(self.home, create=False)))

    @cached_property
    def terminal(self) -> Client | None:
        """If one is running, it has the hardware, and is asked about it."""
        client = Client.connect(self.home)
        return client and self.stack.enter_context(client)

    @cached_property
    def status(self) -> dict[str, Any] | None:
        return self.terminal.ask("status") if self.terminal else None

    @cached_property
    def feed(self) -> Feed:
        return self.stack.enter_context(closing(Feed(self.settings.camera.source, self.settings)))

    def fault_in(self, *parts: str) -> str | None:
        faults = self.status["faults"] if self.status else {}
        return next((faults[part] for part in parts if part in faults), None)
