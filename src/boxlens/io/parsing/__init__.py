"""What the readers share: documents, tables, lines, numbers and class lists."""
