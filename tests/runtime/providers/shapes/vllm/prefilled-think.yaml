# The template wrote the opening tag.
replies:
  - chunks:
      - {"choices": [{"delta": {"content": "Two and two.\n</thi"}}]}
      - {"choices": [{"delta": {"content": "nk>\n\n4"}}]}
      - {"choices": [{"delta": {}, "finish_reason": "stop"}]}
      - {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
expect:
  output: "4"
  endings: ["whole"]
