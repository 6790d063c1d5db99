deltas:
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": ""}}]}
  - {"tool_calls": [{"index": 0, "function": {"arguments": "{\"ord"}}]}
  - {"tool_calls": [{"index": 1, "id": "b", "function": {"name": "look", "arguments": "{\"order\""}}]}
  - {"tool_calls": [{"index": 0, "function": {"arguments": "er\":\"A\"}"}}]}
  - {"tool_calls": [{"index": 1, "function": {"arguments": ":\"B\"}"}}]}
finishReason: tool_calls
calls: [["look", "{\"order\":\"A\"}"], ["look", "{\"order\":\"B\"}"]]
