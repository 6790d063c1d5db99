# Reasoning models take only their default.
options: {"temperature": 0}
replies:
  - status: 400
    body: {"error": {"message": "Unsupported value: 'temperature' does not support 0 with this model.", "param": "temperature"}}
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: [null, "whole"]
  warnings: ["parameter_dropped"]
  temperatures: [0, null]
