"""The dashboard: pages made on the server, with plain forms, and one small script that keeps them fresh."""

from armwise.service.dashboard.routing import no_page, routes

__all__ = ["no_page", "routes"]
