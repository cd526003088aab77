"""The least that a Flower app with three exchanges can be, as many as `stratfed run` makes.

It plays one round of FedAvg on one array, which is two exchanges, and then sends an empty query.
"""

import numpy as np
from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg

client = ClientApp()
server = ServerApp()


@client.train()
@client.evaluate()
@client.query()
def answer(message: Message, context: Context) -> Message:
    """Reply with the least that FedAvg accepts."""
    content = {"metrics": MetricRecord({"num-examples": 1})}
    if message.metadata.message_type == "train":
        content["arrays"] = message.content["arrays"]
    return Message(RecordDict(content), reply_to=message)


@server.main()
def main(grid: Grid, context: Context) -> None:
    """Make each exchange with every node."""
    nodes = int(context.run_config["nodes"])
    strategy = FedAvg(min_train_nodes=nodes, min_evaluate_nodes=nodes, min_available_nodes=nodes)
    strategy.start(grid, ArrayRecord([np.zeros((4, 48))]), num_rounds=1)

    queries = [
        Message(RecordDict(), dst_node_id=node, message_type="query")
        for node in grid.get_node_ids()
    ]
    replies = grid.send_and_receive(queries)
    print(f"{sum(reply.has_content() for reply in replies)} nodes answered")
