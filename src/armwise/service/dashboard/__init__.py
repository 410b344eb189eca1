"""The dashboard: pages made on the server, with plain forms, and one small script that keeps them fresh."""

from armwise.service.dashboard.pages import routes

__all__ = ["routes"]
