"""Running the demonstration: broker, daemon and subscriber."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from rich.console import Console
from rich.live import Live

from thermotor.cli.demo import view
from thermotor.cli.demo.broker import HOST, embedded_broker, free_port
from thermotor.cli.demo.scenario import ALARM, recorded_scenario, simulated_scenario
from thermotor.config.root import Config
from thermotor.daemon.daemon import Daemon
from thermotor.daemon.preparation import prepare
from thermotor.daemon.service import TICK_SECONDS
from thermotor.daemon.storage import Storage
from thermotor.domain.events import EventKind
from thermotor.domain.messages import AlarmsMessage, DiagnosisMessage, EventMessage
from thermotor.system.log import log


def run_demo(console: Console, frames: Path | None, *, repeat: bool) -> None:
    log.setLevel("ERROR")  # the view shows the alarms
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="thermotor-demo-")))
        scenario = recorded_scenario(frames, folder / "frames") if frames else simulated_scenario()
        # Not the usual ports: a plant's real subscribers and scrapers must never find a demonstration's alarms.
        broker_port = free_port(18830)
        config = Config.model_validate(
            {
                "node": "demo",
                "state_dir": folder,
                "mqtt": {"url": f"mqtt://{HOST}:{broker_port}", "heartbeat_seconds": 0.25, "try_mqtt5": False},
                "http": {"listen": f"{HOST}:{free_port(19477)}"},
                "motors": {"motor1": {"camera": scenario.camera, "alarm": ALARM}},
            }
        )
        with console.status("Starting. The first start compiles the vision code."):
            storage = Storage(config)
            stack.callback(storage.close)
            daemon = Daemon(config, prepare(config), storage)
        stack.enter_context(embedded_broker(broker_port))
        inbox = _subscribe(broker_port, stack)
        daemon.start()
        stack.callback(daemon.stop)

        console.print(scenario.caption, style="bold")
        console.print(f"Subscribe  mosquitto_sub -h {HOST} -p {broker_port} -t 'thermotor/#' -v", soft_wrap=True)
        console.print(f"Metrics    {daemon.outputs.url}/metrics")
        console.print(f"Web page   {daemon.outputs.url}/\n")
        _watch(console, daemon, inbox, repeat=repeat)
        console.print("\nThat was one fault and one alarm. A cooling motor can look like another fault for a moment,")
        console.print("and the alarm waits that out. With --repeat, the demo plays on until Ctrl-C.")


def _subscribe(port: int, stack: ExitStack) -> SimpleQueue[MQTTMessage]:
    inbox: SimpleQueue[MQTTMessage] = SimpleQueue()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda client, *_: client.subscribe("thermotor/#", qos=1)
    client.on_message = lambda _client, _data, message: inbox.put(message)
    client.connect(HOST, port)
    client.loop_start()
    stack.callback(client.loop_stop)
    stack.callback(client.disconnect)
    return inbox


def _watch(console: Console, daemon: Daemon, inbox: SimpleQueue[MQTTMessage], *, repeat: bool) -> None:
    diagnosis: DiagnosisMessage | None = None
    alarms, has_cleared = None, False
    with Live(console=console, auto_refresh=False, transient=not console.is_terminal) as live:
        while repeat or not has_cleared or (alarms and alarms.alarms):
            time.sleep(TICK_SECONDS)
            daemon.tick()
            while not inbox.empty():
                message = inbox.get()
                match message.topic.rpartition("/")[2]:
                    case "diagnosis":
                        before, diagnosis = diagnosis, DiagnosisMessage.model_validate_json(message.payload)
                        if before is None or before.condition != diagnosis.condition:
                            console.print(view.diagnosis_line(diagnosis))
                    case "alarms":
                        alarms = AlarmsMessage.model_validate_json(message.payload)
                    case "events":
                        event = EventMessage.model_validate_json(message.payload)
                        console.print(view.event_line(event))
                        has_cleared |= event.event is EventKind.CLEARED
            live.update(view.motor_panel(diagnosis, alarms), refresh=True)
