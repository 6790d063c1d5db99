replies:
  - status: 400
    body: {"object": "error", "message": "This model's maximum context length is 4096 tokens. However, you requested 4106 tokens (10 in the messages, 4096 in the completion).", "type": "BadRequestError", "code": 400}
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: [null, "whole"]
  limits: [4096, null]
