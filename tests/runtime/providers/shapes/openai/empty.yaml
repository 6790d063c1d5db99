replies:
  - chunks:
      - {"choices": [{"delta": {"role": "assistant", "content": ""}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: ""
  endings: ["empty"]
  warnings: ["empty_output"]
