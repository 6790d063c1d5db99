# One of the standard params that this server does not know.
step: {"params": {"seed": 1, "top_k": 4}}
replies:
  - status: 400
    body: {"error": {"message": "Unrecognized request argument supplied: top_k"}}
  - chunks:
      - {"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]}
expect:
  output: "ok"
  warnings: ["parameter_dropped"]
  params: [{"seed": 1, "top_k": 4}, {"seed": 1}]
