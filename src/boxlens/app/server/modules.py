"""The route that serves the browser modules."""

from starlette.routing import BaseRoute

MODULE_ROUTES: list[BaseRoute] = []
