"""What every request can reach: the home, the running terminal, and a recognizer for uploads."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request

from edge_runtime.domain.errors import ServiceError
from edge_runtime.domain.settings import Settings
from edge_runtime.modalities import MODALITIES
from edge_runtime.service.api import Client
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules
from edge_runtime.web.sessions import Sessions

if TYPE_CHECKING:
    from edge_runtime.recognizer import Recognizer
    from edge_runtime.web.enrolling import LiveEnrolment

FRESH_FOR = {"status": 0.5, "preview": 0.1}  # seconds, so that many clients cost the door as one


class Office:
    def __init__(
        self,
        home: Path,
        settings: Settings,
        models: Sequence[str] = (),
        cropped: bool = False,
    ) -> None:
        self.home, self.settings, self.cropped = home, settings, cropped
        self.models = models or settings.matching.models
        self.sessions = Sessions()
        self.enrolment: LiveEnrolment | None = None
        self._recognizers: dict[str, Recognizer] = {}
        self._heard: dict[str, tuple[float, Any]] = {}
        self._asking, self._recognising = Lock(), Lock()

    @property
    def modality(self) -> str:
        """The leading model's, which may have been given by its name or its path."""
        from edge_runtime.catalogue import Catalogue

        model = self.models[0]
        return model if model in MODALITIES else Catalogue(self.home).find(model).manifest.modality

    def database(self) -> closing[Database]:
        return closing(Database(self.home, create=False))

    @contextmanager
    def recognizer(self, modality: str | None = None) -> Iterator["Recognizer"]:
        """One upload at a time, which bounds the memory. A model is loaded for the first."""
        from edge_runtime.recognizer import Recognizer

        model = modality or self.models[0]
        with self._recognising:
            if model not in self._recognizers:
                self._recognizers[model] = Recognizer.load(
                    self.home, self.settings, model, self.cropped
                )
            yield self._recognizers[model]

    def terminal(self) -> Client:
        if not (client := Client.connect(self.home)):
            raise ServiceError("The terminal is not running.")
        return client

    def ask(self, request: str, **arguments: object) -> Any:
        with self.terminal() as terminal:
            return terminal.ask(request, **arguments)

    def lately(self, request: str) -> Any:
        """What the terminal says, or None if it cannot."""
        with self._asking:
            until, answer = self._heard.get(request, (0, None))
            if time.monotonic() >= until:
                try:
                    answer = self.ask(request)
                except ServiceError:
                    answer = None
                self._heard[request] = time.monotonic() + FRESH_FOR[request], answer
        return answer


async def _office(request: Request) -> Office:
    office: Office = request.app.state.office
    return office


async def _database(request: Request) -> Database:
    """The guard opened it to see who is asking, and will close it."""
    database: Database = request.state.database
    return database


async def _people(database: Annotated[Database, Depends(_database)]) -> People:
    return People(database)


async def _rules(database: Annotated[Database, Depends(_database)]) -> Rules:
    return Rules(database)


TheOffice = Annotated[Office, Depends(_office)]
TheDatabase = Annotated[Database, Depends(_database)]
ThePeople = Annotated[People, Depends(_people)]
TheRules = Annotated[Rules, Depends(_rules)]
