"""Live experiments over HTTP: the JSON API, OpenFeature's protocol and the dashboard."""
