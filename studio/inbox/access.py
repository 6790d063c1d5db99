"""Who may answer which request."""

from django.db.models import Q, QuerySet

from studio.accounts.models import User
from studio.refusals import NotFound
from studio.runs.access import run_id_of
from studio.runs.models import Assignee, InputRequest, Run, Status
from studio.tools.toolbox import approvers_by_server


def answerable_by(user: User) -> QuerySet[InputRequest]:
    """Open or not. A server's approvers take the place of the run's owner and the operators."""
    approvers = approvers_by_server()
    own = Q(run__isnull=False) if user.is_operator else Q(run__user=user)
    approving = [server for server, names in approvers.items() if user.username in names]
    assigned = Q(id__in=Assignee.objects.filter(username=user.username).values("request"))
    return InputRequest.objects.filter((own & ~Q(server__in=approvers)) | Q(server__in=approving) | assigned)


def open_requests(user: User) -> QuerySet[InputRequest]:
    """Oldest first."""
    return answerable_by(user).filter(closed_at=None, run__status=Status.PAUSED)


def find_request(user: User, run_id: str, request_id: str) -> InputRequest:
    which = {"run": run_id_of(run_id), "request_id": request_id}
    if request := answerable_by(user).filter(**which).first():
        return request
    if request := InputRequest.objects.filter(**which, run__in=Run.objects.managed_by(user)).first():
        names = ", ".join(approvers_by_server().get(request.server, ()))
        raise NotFound(f'Only the approvers of the MCP server "{request.server}" may answer this: {names}.')
    raise NotFound("There is no such request, or it is not yours to answer.")
