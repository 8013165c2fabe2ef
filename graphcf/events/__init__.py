"""Events, and the rules that decide which of them count. Both homes use them."""
