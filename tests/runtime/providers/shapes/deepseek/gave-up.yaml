# The server ran short of resources in the middle of a reply.
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "Half"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "insufficient_system_resource"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: ["interrupted", "whole"]
  costUsd: 4e-05
