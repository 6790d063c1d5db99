from studio.runs.models import Run
from studio.sql import advance


def test_many_runs_move_on_in_one_statement_and_only_where_their_epoch_holds(owner):
    for id in "abc":
        Run.objects.create(id=id, user=owner, epoch=1, last_seq=5)
    assert advance(Run, "last_seq", ("id", "epoch"), [(7, "a", 1), (8, "b", 1), (9, "c", 0)]) == 2
    assert dict(Run.objects.values_list("id", "last_seq")) == {"a": 7, "b": 8, "c": 5}
