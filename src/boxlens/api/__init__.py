"""The public Python functions, on which the commands are built. docs/reference.md lists what must keep working."""
