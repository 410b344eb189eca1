"""The `armwise` command."""
