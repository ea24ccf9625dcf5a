"""The application and a worker in the test's own process, called without a socket."""

import io
import time
from itertools import cycle
from queue import Empty
from threading import Thread

import requests
import urllib3

from isopleth.service.app import create_app
from isopleth.service.broker import TAKEN_BY, queue_name
from isopleth.service.context import Caller, Service
from isopleth.service.operations import keys
from isopleth.service.settings import Settings
from isopleth.service.store.migrate import migrate
from isopleth.workers.attempt import run_job
from tests.support.service import Api

URL = "http://localhost"


class FlaskAdapter(requests.adapters.HTTPAdapter):
    def __init__(self, app):
        super().__init__()
        self.app = app

    def send(self, request, **_):
        client = self.app.test_client(use_cookies=False)
        reply = client.open(
            request.path_url, method=request.method, headers=dict(request.headers), data=request.body
        )
        raw = urllib3.HTTPResponse(
            io.BytesIO(reply.data), list(reply.headers), reply.status_code, preload_content=False
        )
        reply.close()
        return self.build_response(request, raw)


class InProcess(Api):
    def __init__(self, worker=True, **settings):
        self.service = Service(Settings(**settings))
        super().__init__(URL, next(iter(self.service.settings.api_keys), None))
        migrate(self.service.database)
        self.caller = Caller(self.service)
        self.app = create_app(self.service)
        self.mount(URL, FlaskAdapter(self.app))
        self.workers = [Thread(target=self._work, args=[lane], daemon=True) for lane in TAKEN_BY if worker]
        for thread in self.workers:
            thread.start()

    def with_key(self, key):
        """Another session on the same service."""
        session = Api(URL, key)
        session.mount(URL, FlaskAdapter(self.app))
        return session

    def for_team(self, team):
        """A session with a new named key. From then on, sessions without a key are refused."""
        return self.with_key(keys.create(self.service, f"key-{len(keys.listed(self.service))}", team, False))

    def _work(self, lane):
        with self.service.broker.celery.connection_for_read() as connection:
            queues = cycle([connection.SimpleQueue(queue_name(each), no_ack=True) for each in TAKEN_BY[lane]])
            while not self.service.stopping:
                try:
                    (job_id,), *_ = next(queues).get_nowait().payload
                except Empty:
                    time.sleep(0.005)
                    continue
                run_job(self.service, job_id, lane, may_exit=False)

    def close(self):
        self.service.stop()
        for thread in self.workers:
            thread.join()
        self.service.close()
        super().close()
