# Cached tokens that are counted apart are no sign of a cut prompt.
inputCharacters: 150000
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 4, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 30000}}}
expect:
  output: "ok"
  endings: ["whole"]
