# An older model has a lower maximum than the default limit.
preset: "openai"
model: "gpt-4o"
replies:
  - status: 400
    body: {"error": {"message": "max_tokens is too large: 32000. This model supports at most 16384 completion tokens.", "param": "max_tokens"}}
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: [null, "whole"]
  limits: [32000, null]
