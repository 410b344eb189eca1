"""One thin module per command. Each has `register(app)`, and imports its feature only when it runs."""
