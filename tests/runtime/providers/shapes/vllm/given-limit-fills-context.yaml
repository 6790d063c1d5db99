# A limit that the caller gave is never dropped.
options: {"maxTokens": 4096}
replies:
  - status: 400
    body: {"object": "error", "message": "This model's maximum context length is 4096 tokens. However, you requested 4106 tokens (10 in the messages, 4096 in the completion).", "type": "BadRequestError", "code": 400}
expect:
  error: "lower the limit"
  endings: [null]
  limits: [4096]
