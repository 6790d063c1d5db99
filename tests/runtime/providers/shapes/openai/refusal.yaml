replies:
  - chunks:
      - {"choices": [{"delta": {"content": null, "refusal": "I can't "}}]}
      - {"choices": [{"delta": {"refusal": "help with that."}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  error: "refused to answer: \"I can't help with that.\""
  endings: ["refused"]
  costUsd: 2e-05
