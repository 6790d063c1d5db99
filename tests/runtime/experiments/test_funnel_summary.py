from runtime.experiments.funnel import FunnelStep
from runtime.experiments.wording import describe_funnel


def test_the_summary_names_a_step_that_loses_answers_with_no_gate():
    shares = {"draft": 0.8, "tidy": 0.8, "judge": 0.4, "send": 0.4}
    steps = [
        FunnelStep(
            ladder="a", step_id=id, name=id, has_gate=False, is_exit=id == "send", produced=share, survived=share
        )
        for id, share in shares.items()
    ]
    assert describe_funnel(steps).split('"')[1::2] == ["draft", "judge", "send"]
