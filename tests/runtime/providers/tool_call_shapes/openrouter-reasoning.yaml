deltas:
  - {"reasoning": "Hm", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "H"}]}
  - {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "m", "signature": "sig"}, {"type": "reasoning.encrypted", "data": "xyz"}]}
  - {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "look", "arguments": "{\"order\":\"A\"}"}}]}
finishReason: tool_calls
calls: [["look", "{\"order\":\"A\"}"]]
sentBack: {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Hm", "signature": "sig"}, {"type": "reasoning.encrypted", "data": "xyz"}]}
