# The finish reason alone says so.
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "I won't"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "refusal"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  error: "I won't"
  endings: ["refused"]
