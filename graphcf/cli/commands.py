"""The list of the commands, which is shown without loading any of them."""

PURPOSE = "Recommendations from a graph of events, with reasons that add up to each score."

# By section, where each command is and what it does.
COMMANDS = {
    "Ask": {
        "lists:recommend": "The best items for a user, for a visitor or for everyone",
        "lists:rerank": "Given items, such as search results, in a user's order",
        "lists:similar": "The items like an item, or the users like a user",
        "lists:together": "The items that are bought with the given ones",
        "lists:trending": "The items that were most popular lately",
        "lists:audience": "The users for whom an item scores highest",
        "scores:predict": "The rating that a user would give an item",
        "scores:score": "The ranking scores of pairs of a user and an item",
        "scores:explain": "The paths behind a score, or why an item is not listed",
        "links:links": "An item's strongest links, each with its evidence",
        "links:graph": "The edges between similar items, or similar users",
    },
    "Build and run": {
        "files:info": "Describe the data or a model",
        "files:fit": "Fit a model and save it in one file",
        "serve:serve": "Answer over HTTP, with a page to see what the models do",
        "files:backup": "Write a model with all its events and rules to one file",
        "neo4j:app": "Import events into Neo4j and publish models there",
    },
    "Change a model": {
        "changes:record": "Add an event",
        "changes:rate": "Set a user's rating of an item",
        "changes:unrate": "Make a user's events with an item stop counting",
        "changes:merge": "Give a visitor's events to their account",
        "changes:forget": "Erase a user for good",
        "changes:hide": "Keep items out of every list",
        "changes:ignore": "Keep items such as postage out of lists and evidence",
        "changes:set_items": "Add items, or change their attributes",
        "changes:update": "Give new and changed items their links, without a full fit",
    },
    "Measure": {
        "evaluate:evaluate": "Judge methods on events that they have not seen",
        "evaluate:tune": "Search for better settings",
        "experiment:experiment": "Say which arm of `serve --split` wins",
    },
}


def name_of(command: str) -> str:
    """
    >>> name_of("changes:set_items"), name_of("neo4j:app")
    ('set-items', 'neo4j')
    """
    return command.removesuffix(":app").rpartition(":")[2].replace("_", "-")


def overview() -> str:
    lines = ["Usage: graphcf COMMAND [OPTIONS]", "", PURPOSE]
    for title, commands in COMMANDS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {name_of(command):12}{summary}" for command, summary in commands.items()]
    lines += ["", "See also `graphcf COMMAND --help` and `graphcf --version`."]
    return "\n".join(lines)
