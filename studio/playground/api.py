from typing import Annotated

from ninja import Path, Router, Status

from studio.accounts.authentication import SignedInRequest
from studio.playground import columns, inputs, results, schemas
from studio.playground.inputs import find_playground
from studio.playground.schemas import ColumnOut, PlaygroundOut
from studio.runs.access import readable_run
from studio.runs.schemas import RunOut
from studio.web.concurrency import limited_per_user

router = Router(tags=["Playground"], by_alias=True)

Number = Annotated[int, Path(ge=1, le=schemas.MAX_COLUMNS)]


@router.post("/playgrounds", response=PlaygroundOut)
@limited_per_user
def open_playground(request: SignedInRequest, body: schemas.OpenRequest) -> PlaygroundOut:
    """Your playground for a node that has called a model. It is made the first time, and no model is called."""
    run = readable_run(request.user, body.run_id)
    return results.playground_out(inputs.open_playground(request.user, run, body.at, body.node))


@router.get("/playgrounds/{id}", response=PlaygroundOut)
def read_playground(request: SignedInRequest, id: str) -> PlaygroundOut:
    return results.playground_out(find_playground(request.user, id))


@router.get("/playgrounds/{id}/candidates", response=schemas.CandidatesOut)
@limited_per_user
def list_candidates(request: SignedInRequest, id: str) -> schemas.CandidatesOut:
    """Other runs that reached the step."""
    return schemas.CandidatesOut(runs=inputs.candidates(find_playground(request.user, id)))


@router.put("/playgrounds/{id}/inputs", response=PlaygroundOut)
@limited_per_user
def set_inputs(request: SignedInRequest, id: str, body: schemas.InputsRequest) -> PlaygroundOut:
    """Later draws also use the fields that the step had in these runs."""
    inputs.set_inputs(playground := find_playground(request.user, id), body.runs)
    return results.playground_out(playground)


@router.get("/playgrounds/{id}/columns", response=schemas.ColumnsOut)
def list_columns(request: SignedInRequest, id: str) -> schemas.ColumnsOut:
    return schemas.ColumnsOut(columns=results.columns_out(find_playground(request.user, id)))


@router.put("/playgrounds/{id}/columns/{number}", response=ColumnOut)
@limited_per_user
def draw_column(request: SignedInRequest, id: str, number: Number, body: schemas.DrawRequest) -> ColumnOut:
    """Draw samples on every input, in place of those that the column had. It answers at once."""
    return results.column_out(columns.draw(find_playground(request.user, id), number, body))


@router.delete("/playgrounds/{id}/columns/{number}", response={204: None})
def remove_column(request: SignedInRequest, id: str, number: Number) -> Status[None]:
    """The cost of its samples stays in the totals."""
    columns.remove(find_playground(request.user, id), number)
    return Status(204, None)


@router.post("/playgrounds/{id}/columns/{number}/stop", response=ColumnOut)
def stop_column(request: SignedInRequest, id: str, number: Number) -> ColumnOut:
    columns.stop(playground := find_playground(request.user, id), number)
    return results.column_out(columns.find_column(playground, number))


@router.post("/playgrounds/{id}/continue", response={201: RunOut})
@limited_per_user
def continue_from_sample(request: SignedInRequest, id: str, body: schemas.ContinueRequest) -> Status[RunOut]:
    """Fork the sample's run with the sample as the node's output. The step's gate then judges it."""
    return Status(201, RunOut.of(columns.continue_from(find_playground(request.user, id), body), request.user))
