deltas:
  - {"reasoning_content": "First "}
  - {"reasoning_content": "look."}
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": "{\"order\":\"A\"}"}}]}
finishReason: tool_calls
calls: [["look", "{\"order\":\"A\"}"]]
sentBack: {"reasoning_content": "First look."}
