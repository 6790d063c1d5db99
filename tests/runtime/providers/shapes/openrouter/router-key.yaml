# The upstream cost is already part of the cost.
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.07, "is_byok": false, "cost_details": {"upstream_inference_cost": 0.066}}}
expect:
  output: "ok"
  endings: ["whole"]
  costUsd: 0.07
