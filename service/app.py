"""The Flask application."""

from flask import Flask

from isopleth.algorithms.core.discovery import offered
from isopleth.service.api import guards, proxy, request_log
from isopleth.service.api.calls import with_calls
from isopleth.service.api.problems import problem_reply
from isopleth.service.context import Service


def create_app(service: Service) -> Flask:
    app = Flask("isopleth", static_folder=None)
    app.url_map.merge_slashes = False
    app.extensions["isopleth"] = service
    app.before_request(request_log.begin)
    app.before_request(guards.admit)
    app.after_request(request_log.finish)
    app.after_request(guards.protect)
    for blueprint in offered("isopleth.service.api", "blueprint"):
        app.register_blueprint(blueprint)
    app.register_error_handler(Exception, problem_reply)
    app.wsgi_app = with_calls(proxy.under_prefix(app.wsgi_app), service)  # type: ignore[method-assign]
    return app
