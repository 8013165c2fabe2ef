"""Options that take several values, such as `--history A B C`. Typer gives an option only one."""

from typing import Any

from typer.core import TyperCommand


class CommandWithLists(TyperCommand):
    """Repeats an option whose metavar ends in " ..." before each of its further values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {name: option for option in self.params for name in option.opts}
        lists = {name for name in options if str(options[name].metavar).endswith(" ...")}
        bare: dict[int, str] = {}  # the place of each word with no option, and the list before it
        last, is_value = "", False
        for at, word in enumerate(args):
            if is_value:
                is_value = False
            elif word.startswith("-"):
                name = word.partition("=")[0]
                last = name if name in lists else ""
                is_value = not getattr(options.get(word), "is_flag", True)
            else:
                bare[at] = last
        if bare and all(bare.values()):
            bare.popitem()  # which can only be the source
        spread = [[bare[at], word] if bare.get(at) else [word] for at, word in enumerate(args)]
        return super().parse_args(ctx, [word for words in spread for word in words])
