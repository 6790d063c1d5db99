import csv
import io

from tests.studio.experiments.plans import result, start, upload


def test_results_download_with_no_formula_and_no_error_as_a_zero(studio, provider):
    alice = studio.user("experimenter")
    provider.on("q1", "=1+1\nAnswer: 1")
    provider.on("q2", 401)
    dataset = upload(alice, "question,answer,output\nq1,1,@SUM(A1)\nq2,2,é\n")
    address = start(alice, dataset=dataset, name='"Sums"\r\n2', variants=[{"name": "+one"}])
    result(alice, address)

    response = alice.get(f"{address}/csv")
    assert response.headers["Content-Disposition"] == 'attachment; filename="sums-2-results.csv"'
    right, failed = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
    names = ("case", "variant", "case.output", "score.correct", "output")
    assert [right[name] for name in names] == ["1", "'+one", "'@SUM(A1)", "1.0", "'=1+1\nAnswer: 1"]
    assert [failed[name] for name in names] == ["2", "'+one", "é", "", ""]
    assert "401" in failed["error"]
