"""A run's row holds its tags, for reading. They are copied to `RunTag` for filters, and to its bills for Cost."""

from studio.runs.models import Run, RunTag


def index_tags(*runs: Run) -> None:
    """For new runs. Without tags, it makes no query."""
    RunTag.objects.bulk_create(RunTag(run=run, name=name) for run in runs for name in run.tags)


def copy_changed_tags(run: Run) -> None:
    run.tag_rows.all().delete()
    index_tags(run)
    run.bills.update(tags=run.tags)
