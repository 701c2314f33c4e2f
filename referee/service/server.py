"""Runs the application on the network, and stops it in order."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from prometheus_client import start_http_server

from referee import process_limits
from referee.errors import UsageError
from referee.service.addresses import check_exposure, host_and_port
from referee.service.api.grpc_adapter import GrpcServer
from referee.service.application import DRAIN_SECONDS, running
from referee.service.context import Context
from referee.service.logs import log
from referee.service.settings import Settings


@asynccontextmanager
async def serving(settings: Settings, on_web: Callable[[str], object] = str) -> AsyncIterator[str]:
    """Run a server on the current loop, and give its address for gRPC. `on_web` is told the URL, if it has one."""
    check_exposure(settings)
    server = GrpcServer(settings)
    async with AsyncExitStack() as stack:
        web = None
        if settings.http is not None:
            # Its libraries take a while to load.
            from referee.service.web.listener import WebServer

            web = WebServer(settings, settings.http)
            stack.enter_context(web.socket)
        application = await stack.enter_async_context(running(settings))
        context = application.context
        metrics = None if settings.metrics is None else _serve_metrics(context, settings.metrics, stack)
        server.add(application.endpoints)
        await application.health.report_to(server.set_health)
        await server.start()
        if web is not None:
            web.start(application.endpoints)
            on_web(web.url)
        addresses = {"address": server.address, "web": web and web.url, "metrics": metrics}
        log.info("started", **addresses, public_key=context.signer.public_key)
        if process_limits.ARE_WATCHED:
            log.warning("limits_polled", text="This system does not enforce a worker's limits. Referee polls them.")
        try:
            yield server.address
        finally:
            log.info("stopping")
            application.drain()
            await asyncio.gather(*(one.stop(DRAIN_SECONDS) for one in (server, web) if one))
    log.info("stopped")


def _serve_metrics(context: Context, address: str, stack: AsyncExitStack) -> str:
    host, port = host_and_port(address, "--metrics")
    try:
        http, _ = start_http_server(port, host, context.metrics.registry)
    except OSError as error:
        raise UsageError(f"cannot serve metrics on {address}: {error.strerror}") from None
    stack.callback(http.server_close)
    stack.callback(http.shutdown)
    return f"{address.rpartition(':')[0]}:{http.server_port}"
