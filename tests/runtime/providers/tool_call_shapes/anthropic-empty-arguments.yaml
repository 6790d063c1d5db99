deltas:
  - {"content": "Let me see."}
  - {"tool_calls": [{"index": 1, "id": "a", "function": {"name": "stock", "arguments": ""}}]}
finishReason: tool_calls
calls: [["stock", "{}"]]
