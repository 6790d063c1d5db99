replies:
  - chunks:
      - {"choices": [{"delta": {"content": "half a sent"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "length"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "half a sent"
  endings: ["cut"]
  warnings: ["truncated"]
