deltas:
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": "{\"order\":\"A\"}"}}]}
  - {"tool_calls": [{"index": 0, "id": "b", "function": {"name": "look", "arguments": "{\"order\":\"B\"}"}}]}
finishReason: stop
calls: [["look", "{\"order\":\"A\"}"], ["look", "{\"order\":\"B\"}"]]
