deltas:
  - {"tool_calls": [{"index": 0, "function": {"name": "look", "arguments": {"order": "A"}}}]}
finishReason: stop
calls: [["look", "{\"order\":\"A\"}"]]
