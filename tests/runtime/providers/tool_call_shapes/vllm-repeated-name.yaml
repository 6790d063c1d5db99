deltas:
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": "{\"order\":"}}]}
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": "\"A\"}"}}]}
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": ""}}]}
finishReason: tool_calls
calls: [["look", "{\"order\":\"A\"}"]]
