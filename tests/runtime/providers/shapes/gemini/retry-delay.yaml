# The wait is in the body alone.
replies:
  - status: 429
    body: [{"error": {"code": 429, "message": "Quota exceeded", "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.4s"}]}}]
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: [null, "whole"]
  waits: [400]
