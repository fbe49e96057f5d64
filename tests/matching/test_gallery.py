import numpy as np

from edge_runtime.domain.modality import Entry, Template
from edge_runtime.matching.gallery import Gallery
from edge_runtime.matching.sorting import best_of, linked_groups


class Nearness:
    """An index of numbers on a line."""

    shortlist = 4

    def rank(self, probe, keys):
        return -np.abs(keys.values[:, 0] - probe.key[0])

    def score(self, probe, references, record):
        return 1 - np.abs([one.key[0] - probe.key[0] for one in references]) / 100


def at(position):
    return Template(np.array([position], np.int8), {})


def gallery_of(fetch=at):
    """Person n has five templates, at 10 n and on."""
    gallery = Gallery(Nearness(), fetch)
    positions = [10 * person + step for person in range(10) for step in range(5)]
    gallery.update((), [Entry(one, str(one // 10), at(one).key) for one in positions])
    return gallery


def test_only_the_shortlist_is_read_and_it_includes_a_rival():
    fetched = []
    search = gallery_of(lambda one: fetched.append(one) or at(one)).search(at(33))
    assert len(fetched) == Nearness.shortlist
    assert (search.nearest, search.scores["3"], search.comparisons) == ("3", 1, 50)
    assert list(search.scores)[1] == "4"


def test_it_lists_as_many_people_as_asked():
    assert list(gallery_of().search(at(0), people=7).scores) == list("0123456")


def test_a_claim_is_scored_however_far_it_ranks():
    search = gallery_of().search(at(0), claimed="9")
    assert (search.nearest, round(search.scores["9"], 2), search.comparisons) == ("9", 0.1, 5)


def test_changed_people_are_forgotten():
    gallery = gallery_of()
    gallery.update({"3"}, [])
    assert gallery.search(at(33)).nearest == "4"
    gallery.update(set("0123456789"), [])
    assert gallery.search(at(33)).nearest is None


def test_groups_follow_chains_and_the_best_are_typical_and_varied():
    scores = np.array([[0, 9, 5, 0, 0], [9, 0, 5, 1, 0], [5, 5, 0, 4, 0], [0, 1, 4, 0, 0], [0] * 5])
    assert linked_groups(scores, threshold=3) == [[0, 1, 2, 3], [4]]
    assert best_of(scores, [0, 1, 2, 3], 2) == [1, 2]
