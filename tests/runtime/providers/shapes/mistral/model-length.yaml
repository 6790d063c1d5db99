replies:
  - chunks:
      - {"choices": [{"delta": {"content": "half"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "model_length"}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "half"
  endings: ["cut"]
  warnings: ["truncated"]
