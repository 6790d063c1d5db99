# The reasoning, which is never shown, used up the limit.
preset: "openai"
model: "gpt-5"
replies:
  - chunks:
      - {"choices": [{"delta": {"role": "assistant", "content": ""}}]}
      - {"choices": [{"delta": {}, "finish_reason": "length"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 4096}}
expect:
  error: "Raise maxTokens, or lower the model's reasoning effort"
  endings: ["cut"]
  costUsd: 0.0409725
