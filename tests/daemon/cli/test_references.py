import json

from tests.support.scripted_ollama import calls

FILES = {
    "pay/card.py": "class Card:\n    def charge(self):\n        fee()\n\ndef fee(): ...\n",
    "pay/gold.py": "from pay.card import Card\nclass Gold(Card): ...\n",
    "web/buy.py": (
        "from pay.gold import Gold\n"
        "def buy(card: Gold, thing):\n    card.charge()\n    thing.charge()\n"
    ),
}


async def searched(deployment, *arguments):
    return await deployment.cli("search", "bank", *arguments, user=deployment.alice)


def stock(shop, **grant):
    shop.add_repo("bank", FILES)
    shop.grant("alice", "bank", **grant)


async def test_search_prints_callers_callees_and_implementations(shop):
    stock(shop)
    callers = await searched(shop, "charge", "--callers", "--at", "pay/card.py:2")
    assert callers.stdout == (
        "web/buy.py:3: [call in buy] card.charge()\n"
        "web/buy.py:4: [possible call in buy] thing.charge()\n"
    )
    assert "Defined at pay/card.py:2: def charge(self):" in callers.stderr
    assert "2 references: 1 certain, 1 possible." in callers.stderr
    callees = await searched(shop, "charge", "--callees")
    assert callees.stdout == "pay/card.py:3: [call of fee] fee()\n"
    subtypes = await searched(shop, "Card", "--implementations")
    assert subtypes.stdout == "pay/gold.py:2: [implementation] class Gold(Card): ...\n"
    narrowed = await searched(shop, "Gold", "--references", "--path", "web", "--json")
    assert [each["kind"] for each in json.loads(narrowed.stdout)["references"]] == ["import", "use"]


async def test_options_that_do_not_go_together_are_refused(shop):
    stock(shop)
    assert "takes no --regex" in (await searched(shop, "fee", "--callers", "--regex")).stderr
    assert "--at needs --references" in (await searched(shop, "fee", "--at", "a.py")).stderr


async def test_the_model_is_told_which_references_are_only_possible(shop, ollama):
    stock(shop)
    ollama.queue(calls("references", symbol="Card.charge"))
    await shop.alice.ask(await shop.alice.open("bank"), "Who charges cards?")
    assert ollama.requests[1]["messages"][-1]["content"] == (
        "2 references: 1 certain, 1 possible.\n"
        "Defined at pay/card.py:2: def charge(self):\n"
        "Certain:\n"
        "web/buy.py:3 in buy: card.charge()\n"
        "Possible, since only the name matches:\n"
        "web/buy.py:4 in buy: thing.charge()"
    )


async def test_no_edge_passes_through_a_denied_file(shop):
    stock(shop, paths=["**"], exclude=["pay/gold.py"])
    session = await shop.alice.open("bank")
    charges = (await shop.alice.tool(session, "references", symbol="Card.charge")).body
    assert [each["certain"] for each in charges["references"]] == [False, False]
    subtypes = await shop.alice.tool(session, "references", symbol="Card", kind="implementations")
    assert subtypes.body["total"] == 0
