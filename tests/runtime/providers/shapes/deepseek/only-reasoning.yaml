replies:
  - chunks:
      - {"choices": [{"delta": {"reasoning_content": "Hm"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "length"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  error: "maxTokens"
  endings: ["cut"]
