# A write to the cache costs a quarter more than fresh input.
preset: "anthropic"
model: "claude-opus-4-5"
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 100000, "completion_tokens": 0, "prompt_tokens_details": {"cache_write_tokens": 100000}}}
expect:
  output: "ok"
  endings: ["whole"]
  costUsd: 0.625
