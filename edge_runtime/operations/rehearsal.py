"""Would the enrolled people match under a model? Their own samples are tried at its door."""

from edge_runtime.matching.decision import Evidence
from edge_runtime.matching.gallery import Gallery
from edge_runtime.pipeline import Pipeline
from edge_runtime.store.templates import Holding, Templates


class Rehearsal:
    def __init__(self, pipeline: Pipeline, templates: Templates) -> None:
        self._pipeline, self._policy, self._templates = pipeline, pipeline.policy, templates
        self._gallery = Gallery(pipeline.modality.index, templates.template)
        self._revision = 0

    def __reduce__(self) -> tuple[object, ...]:
        return Rehearsal, (self._pipeline, self._templates)

    def matches(self, holding: Holding) -> bool:
        """At least half of the samples name their owner, and none names anyone else.

        Each is searched for without its own template, unless that is the only one.
        """
        with self._templates.database.transaction(write=False):
            self._revision, changed, entries = self._templates.changes(self._revision)
            if changed:
                self._gallery.update(changed, entries)
            own = self._templates.ids_of(holding.credential_id)
            searches = [
                self._gallery.search(
                    self._templates.template(one), without=one if len(own) > 1 else None
                )
                for one in own
            ]
        answers = [Evidence(self._policy).add(search) for search in searches]
        is_mistaken = any(answer not in (holding.person_id, None) for answer in answers)
        return 2 * answers.count(holding.person_id) >= holding.samples and not is_mistaken
