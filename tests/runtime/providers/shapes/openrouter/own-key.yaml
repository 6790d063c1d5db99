# The router's fee and the maker's bill.
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.001, "is_byok": true, "cost_details": {"upstream_inference_cost": 0.066}}}
expect:
  output: "ok"
  endings: ["whole"]
  costUsd: 0.067
