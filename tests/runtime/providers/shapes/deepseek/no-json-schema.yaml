# The schema goes into the prompt instead.
step: {"output": {"schema": {"type": "object"}}}
replies:
  - status: 400
    body: {"error": {"message": "This response_format type is unavailable now"}}
  - chunks:
      - {"choices": [{"delta": {"content": "{ }"}, "finish_reason": "stop"}]}
expect:
  output: "{}"
  warnings: ["parameter_dropped"]
  endings: [null, "whole"]
