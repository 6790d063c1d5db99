# Its list of models has this prefix.
preset: "gemini"
model: "models/gemini-2.5-pro"
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "ok"
  endings: ["whole"]
