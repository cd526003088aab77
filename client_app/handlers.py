"""The requests a home answers. The answers are in `daily` and, with `[cars]`, in `rolling`."""

from flwr.app import ConfigRecord, Context, Message
from flwr.clientapp import ClientApp

from client_app import daily, rolling
from client_app.consent import refuse_unless
from client_app.messages import keep_errors_at_home, reply_to
from client_app.shard import folder_of, home_of
from stratfed.home.home import Home
from stratfed.protocol.messages import Arrays
from stratfed.protocol.records import unpacked

app = ClientApp(mods=[keep_errors_at_home])


@app.query("dates")
def dates(message: Message, context: Context) -> Message:
    """In rolling operation, say which dates the home has."""
    home = home_of(context)
    refuse_unless(home.scenario.cars is not None, "[cars]")
    return reply_to(message, rolling.dates(home, unpacked(message.content)))


@app.train()
def report(message: Message, context: Context) -> Message:
    """Send the home's parameters, with its noise, and say which home it is."""
    home = home_of(context)
    request = _request_to(home, message)
    values = rolling.report(home, request) if home.scenario.cars else daily.report(home, request)
    reply = reply_to(message, values)
    place = int(context.node_config.get("partition-id", 0))
    reply.content["home"] = ConfigRecord({"id": home.id, "place": place})
    return reply


@app.query()
def claim(message: Message, context: Context) -> Message:
    """Send what the home's car needs, and the codes of its days under the shared models."""
    home = home_of(context)
    request = _request_to(home, message)
    if home.scenario.cars:
        values = rolling.claim(home, request, folder_of(context))
    else:
        values = daily.claim(home, request)
    return reply_to(message, values | {"tells_prices": int(home.tells_prices)})


@app.evaluate()
def bill(message: Message, context: Context) -> Message:
    """Take the home's schedule, and send its mean cost per day."""
    home = home_of(context)
    request = _request_to(home, message)
    if home.scenario.cars:
        return reply_to(message, rolling.bill(home, request, folder_of(context)))
    return reply_to(message, daily.bill(home, request))


@app.train("learn")
def learn(message: Message, context: Context) -> Message:
    """Take a turn at live learning."""
    return reply_to(message, daily.learn(home_of(context), unpacked(message.content), context))


def _request_to(home: Home, message: Message) -> Arrays:
    request = unpacked(message.content)
    is_rolling = "refits" in request
    refuse_unless(is_rolling == (home.scenario.cars is not None), "[cars]")
    return request
