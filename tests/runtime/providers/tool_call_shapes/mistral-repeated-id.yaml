deltas:
  - {"tool_calls": [{"index": 0, "id": "null", "function": {"name": "look", "arguments": "{\"order\":\"A\"}"}}, {"index": 0, "id": "null", "function": {"name": "look", "arguments": "{\"order\":\"B\"}"}}]}
finishReason: tool_calls
calls: [["look", "{\"order\":\"A\"}"], ["look", "{\"order\":\"B\"}"]]
