replies:
  - chunks:
      - {"choices": [{"delta": {"content": "Half a sen"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "content_filter"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  error: "content filter"
  endings: ["filtered"]
  costUsd: 2e-05
