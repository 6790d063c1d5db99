# An empty account is reported as a rate limit, and is not waited for.
replies:
  - status: 429
    body: {"error": {"message": "You exceeded your current quota.", "code": "insufficient_quota"}}
expect:
  error: "out of credit"
  endings: [null]
