inputCharacters: 150000
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 4096, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: ["whole"]
  warnings: ["prompt_truncated"]
