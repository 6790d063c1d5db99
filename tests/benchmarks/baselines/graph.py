"""LangGraph as its documentation recommends, with a checkpoint on disk at every step. It runs in `.venv-bench`.

A graph is compiled once, and its state holds only what the next step reads.
"""

import asyncio
import operator
import sys
import uuid
from functools import cache
from itertools import pairwise
from typing import Annotated, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from tests.benchmarks.baselines.protocol import serve_requests
from tests.benchmarks.shapes import CLOSING, QUESTION


class Chain(TypedDict):
    text: str


class FanOut(Chain):
    replies: Annotated[list[str], operator.add]


def chain(model, shape):
    async def step(state):
        return {"text": (await model.ainvoke(shape.prompt(state["text"]))).content}

    graph, names = StateGraph(Chain), [f"s{number}" for number in range(shape.steps)]
    for name in names:
        graph.add_node(name, step)
    for edge in pairwise([START, *names, END]):
        graph.add_edge(*edge)
    return graph


def fan_out(model, shape):
    async def node(state):
        return {"replies": [(await model.ainvoke(shape.prompt(state["text"]))).content]}

    async def answer(state):
        return {"text": (await model.ainvoke(CLOSING.prompt(""))).content}

    def spread(state):
        return [Send("node", {"text": state["text"]}) for _ in range(shape.nodes)]

    graph = StateGraph(FanOut).add_node(node).add_node(answer)
    return graph.add_conditional_edges(START, spread, ["node"]).add_edge("node", "answer").add_edge("answer", END)


async def main(url):
    model = ChatOpenAI(model="scripted", base_url=url, api_key="unused", stream_usage=True)

    @cache
    def compiled(shape):
        return (fan_out if shape.nodes > 1 else chain)(model, shape).compile(checkpointer=checkpointer)

    async def run(shape):
        config = {"configurable": {"thread_id": str(uuid.uuid4())}, "recursion_limit": shape.steps + 10}
        messages = compiled(shape).astream({"text": QUESTION}, config, stream_mode="messages", durability="sync")
        return sum([bool(message.content) async for message, about in messages if about["langgraph_node"] != "answer"])

    async with AsyncSqliteSaver.from_conn_string("checkpoints.sqlite3") as checkpointer:
        await serve_requests(run)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
