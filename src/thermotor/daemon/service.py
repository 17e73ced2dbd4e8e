"""The main thread of `thermotor run`: signals, reloading, the monitors' clock and the watchdog."""

import signal
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue

from thermotor.classifier.model import Model
from thermotor.config.base import Address
from thermotor.config.load import load_config
from thermotor.config.root import Config
from thermotor.daemon import systemd
from thermotor.daemon.daemon import Daemon
from thermotor.daemon.preparation import prepare
from thermotor.daemon.storage import Storage
from thermotor.daemon.tuning import tune_after_start
from thermotor.domain.errors import ConfigError, ThermotorError
from thermotor.system.listening import listen_on
from thermotor.system.log import log

TICK_SECONDS = 0.2

Prepared = tuple[Config, dict[str, Model]]


def _load(path: Path) -> Prepared:
    config = load_config(path)
    return config, prepare(config)


def run_service(config_path: Path) -> None:
    config, models = _load(config_path)
    storage = Storage(config)
    daemon = Daemon(config, models, storage)
    signals: SimpleQueue[int] = SimpleQueue()  # unlike a lock, it is safe to use in a signal handler
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: signals.put(number))
    tune_after_start()
    daemon.start()
    systemd.notify("READY=1")

    # A new configuration is prepared beside the running one, since that can mean compiling.
    loader = ThreadPoolExecutor(1, "reload")
    loading: Future[Prepared] | None = None
    while (received := _next_signal(signals)) in (None, signal.SIGHUP):
        if received:
            systemd.notify("RELOADING=1")
            loading = loader.submit(_load, config_path)
        if loading and loading.done():
            daemon, loading = _reload(daemon, loading, storage), None
            systemd.notify("READY=1")
        daemon.tick()
        systemd.report(daemon.summary, daemon.is_working)
    log.info("Stopping")
    systemd.notify("STOPPING=1")
    daemon.stop()
    storage.close()


def _next_signal(signals: SimpleQueue[int]) -> int | None:
    try:
        return signals.get(timeout=TICK_SECONDS)
    except Empty:
        return None


def _addresses(config: Config) -> dict[str, Address]:
    return {"http": config.http.listen} | ({"modbus": config.modbus.listen} if config.modbus else {})


def _reload(old: Daemon, loading: Future[Prepared], storage: Storage) -> Daemon:
    try:
        config, models = loading.result()
        if (config.node, config.state_dir) != (old.config.node, old.config.state_dir):
            raise ConfigError("node and state_dir change only at a restart")
        for section, address in _addresses(config).items():
            if address.port not in {each.port for each in _addresses(old.config).values()}:
                listen_on(address, section).close()
    except Exception as error:  # noqa: BLE001 (a supervision point)
        log.error("Kept the old configuration: %s", error, exc_info=not isinstance(error, ThermotorError))
        return old
    old.stop(stays_online=config.mqtt == old.config.mqtt)
    try:
        new = Daemon(config, models, storage, old)
        log.info("Reloaded the configuration")
    except ThermotorError as error:
        log.error("Kept the old configuration: %s", error)
        try:
            new = Daemon(old.config, old.models, storage, old)
        except ConfigError as failure:  # as a ConfigError, it would tell systemd not to restart us
            raise ThermotorError(f"the old configuration no longer works either: {failure}") from failure
    new.start()
    return new
