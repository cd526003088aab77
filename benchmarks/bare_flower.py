"""The least that a Flower app can be: one round of FedAvg on one array."""

import numpy as np
from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg

client = ClientApp()
server = ServerApp()


@client.train()
@client.evaluate()
def answer(message: Message, context: Context) -> Message:
    content = {"metrics": MetricRecord({"num-examples": 1})}
    if message.metadata.message_type == "train":
        content["arrays"] = message.content["arrays"]
    return Message(RecordDict(content), reply_to=message)


@server.main()
def main(grid: Grid, context: Context) -> None:
    nodes = int(context.run_config["nodes"])
    strategy = FedAvg(min_train_nodes=nodes, min_evaluate_nodes=nodes, min_available_nodes=nodes)
    strategy.start(grid, ArrayRecord([np.zeros((4, 48))]), num_rounds=1)
