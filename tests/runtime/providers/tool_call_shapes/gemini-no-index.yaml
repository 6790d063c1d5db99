deltas:
  - {"tool_calls": [{"id": "a", "extra_content": {"google": {"thought_signature": "sig"}}, "function": {"name": "look", "arguments": "{\"order\":\"A\"}"}}]}
  - {"tool_calls": [{"id": "b", "function": {"name": "look", "arguments": "{\"order\":\"B\"}"}}]}
finishReason: stop
calls: [["look", "{\"order\":\"A\"}"], ["look", "{\"order\":\"B\"}"]]
extra_content: [{"google": {"thought_signature": "sig"}}, null]
