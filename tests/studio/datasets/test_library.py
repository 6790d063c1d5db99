import pytest

from runtime.experiments.tables import Table
from studio.datasets.library import delete_dataset, delete_if_unused, find_dataset, save_dataset, save_unnamed
from studio.datasets.models import Block
from studio.experiments.models import Experiment
from studio.refusals import NotFound

pytestmark = pytest.mark.django_db


def numbers(count):
    return Table(["n"], [{"n": n} for n in range(1, count + 1)])


def test_a_few_cases_are_read_with_one_query(owner, django_assert_num_queries):
    version = save_dataset(owner, "sums", numbers(1000))
    with django_assert_num_queries(2):
        assert version.cases(199, 2) == [{"n": 200}, {"n": 201}]
        assert version.cases_numbered([0, 1, 200, 201, 1000, 1001]) == {n: {"n": n} for n in (1, 200, 201, 1000)}
    assert version.cases() == numbers(1000).cases
    assert version.cases(1000) == []


def test_only_a_change_makes_a_version(owner, other_user):
    tables = numbers(1), numbers(1), Table(["n"], [{"n": True}])
    assert [save_dataset(owner, "sums", table).number for table in tables] == [1, 1, 2]
    assert (find_dataset(owner, "sums").number, find_dataset(owner, "sums@v1").number) == (2, 1)
    with pytest.raises(NotFound, match='Did you mean "sums"'):
        find_dataset(owner, "sum")
    with pytest.raises(NotFound, match="The latest is sums@v2"):
        find_dataset(owner, "sums@v3")
    with pytest.raises(NotFound, match=r'named "sums"\.$'):
        find_dataset(other_user, "sums")


def test_deleting_frees_the_cases(owner):
    named, unnamed = save_dataset(owner, "sums", numbers(3)), save_unnamed(owner, "sums.csv", numbers(2))
    delete_if_unused(named)
    delete_if_unused(unnamed)
    assert (Block.objects.count(), len(named.cases())) == (1, 3)
    delete_dataset(owner, "sums")
    assert not Block.objects.exists()


def test_a_version_that_an_experiment_ran_on_outlives_its_dataset(owner):
    _, used, _ = (save_dataset(owner, "sums", numbers(count)) for count in (1, 2, 3))
    counts = {"case_count": 2, "repeats": 1, "trial_count": 2, "max_spend": 1}
    experiment = Experiment.objects.create(id="e", user=owner, dataset=used, live_tools=False, share=True, **counts)
    delete_dataset(owner, "sums")
    delete_if_unused(used)
    assert (list(owner.dataset_versions.all()), used.cases()) == ([used], numbers(2).cases)
    experiment.delete()
    delete_if_unused(used)
    assert not Block.objects.exists()
