deltas:
  - {"tool_calls": [{"id": "", "function": {"name": "look", "arguments": "{\"order\":\"A\"}"}}, {"id": "", "function": {"name": "look", "arguments": "{\"order\":\"B\"}"}}]}
finishReason: stop
calls: [["look", "{\"order\":\"A\"}"], ["look", "{\"order\":\"B\"}"]]
