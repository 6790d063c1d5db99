from ninja import Router

from studio.accounts.authentication import SignedInRequest
from studio.runs.access import readable_run
from studio.runs.save_step import saving
from studio.runs.save_step.schemas import SavedStep, SaveStepRequest, StepEditPreview, StepEditRequest
from studio.web.concurrency import limited_per_user

router = Router(tags=["Runs"], by_alias=True)


@router.post("/runs/{id}/save-step/preview", response=StepEditPreview)
@limited_per_user
def preview_step(request: SignedInRequest, id: str, body: StepEditRequest) -> StepEditPreview:
    """How the ladder's latest version would change. Keys that are as they were in the run are left alone."""
    return saving.preview_step(request.user, readable_run(request.user, id), body)


@router.post("/runs/{id}/save-step", response=SavedStep)
@limited_per_user
def save_step(request: SignedInRequest, id: str, body: SaveStepRequest) -> SavedStep:
    """A new version with only those keys of the step changed. 409 if there is a version newer than `base`."""
    return saving.save_step(request.user, readable_run(request.user, id), body)
