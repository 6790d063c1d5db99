replies:
  - chunks:
      - {"choices": [{"delta": {}, "finish_reason": "content_filter: PROHIBITED_CONTENT"}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  error: "PROHIBITED_CONTENT"
  endings: ["filtered"]
