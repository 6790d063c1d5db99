replies:
  - chunks:
      - {"choices": [{"delta": {"content": "Ha"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "abort"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: ["interrupted", "whole"]
