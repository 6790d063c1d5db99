from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection

from studio.ladders import gallery
from studio.ladders.library import find_version, install_examples, save_ladder
from studio.ladders.models import LadderVersion
from studio.refusals import Invalid, NotFound


def test_saves_at_the_same_moment_each_get_a_number(transactional_db, owner, source):
    def save(number):
        try:
            return save_ladder(owner, "helper", f"{source}# {number}\n").number
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(save, range(6))) == [1, 2, 3, 4, 5, 6]


def test_a_program_is_right_after_its_row_id_is_used_again(owner, source):
    first = save_ladder(owner, "helper", source)
    assert first.program.ladder.name == "Helper"
    second = save_ladder(owner, "other", source.replace("Helper", "Other"))
    first.ladder.delete()
    LadderVersion.objects.filter(pk=second.pk).update(id=first.pk)
    program = find_version(owner, "local/other").program
    assert (program.id, program.version, program.ladder.name) == ("@alice/other", 1, "Other")


def test_knobs_keep_their_order(owner, source):
    knob = "{ type: generic, input: numerical, min: 0, max: 1 }"
    save_ladder(owner, "helper", f"{source}knobs: {{ zebra: {knob}, ant: {knob} }}")
    assert list(find_version(owner, "local/helper").program.ladder.knobs) == ["zebra", "ant"]


def test_local_can_mean_an_author_but_opens_nothing_private(owner, other_user, source):
    save_ladder(owner, "open", source, shared=True)
    save_ladder(owner, "closed", source)
    assert find_version(other_user, "local/open", local="alice").ladder.owner == owner
    with pytest.raises(NotFound, match="or it is not shared"):
        find_version(other_user, "local/closed", local="alice")


def test_a_near_miss_suggests_only_what_the_caller_may_read(owner, other_user, source):
    save_ladder(owner, "secret", source)
    with pytest.raises(NotFound, match='Did you mean "secret"'):
        find_version(owner, "local/secrt")
    with pytest.raises(NotFound) as refusal:
        find_version(other_user, "@alice/secrt")
    assert "secret" not in refusal.value.detail


def test_the_operators_maxima_apply(owner, source, settings):
    settings.MAXIMA = {"max_spend": Decimal(1)}
    with pytest.raises(Invalid, match="maxSpend"):
        save_ladder(owner, "helper", f"{source}executionBudget: {{ maxSpend: 2 }}")


def test_examples_are_installed_once_and_never_over_a_users_own(owner, source):
    save_ladder(owner, "router", source)
    install_examples(owner)
    install_examples(owner)
    files = {path.stem for path in gallery.FOLDER.glob("*.yaml")}
    assert sorted(LadderVersion.objects.values_list("ladder__name", flat=True)) == sorted(files)
    assert find_version(owner, "local/router").source == source
