"""A USB Video Class camera in software, plugged into the kernel's USB/IP host controller. It runs in the guest.

It streams through a bulk endpoint, and can take any USB ID and fail in any way. Layouts are those of USB 2.0 chapter 9,
UVC 1.0 and the kernel's Documentation/usb/usbip_protocol.rst.

Its argument is a JSON file. The word in the file that `does` names sets its behaviour, and killing it unplugs it.
"""

import errno
import json
import select
import socket
import struct
import sys
import time
from collections import deque
from itertools import cycle
from pathlib import Path

ATTACH = Path("/sys/devices/platform/vhci_hcd.0/attach")
HIGH_SPEED = 3
SUBMIT, UNLINK, SUBMITTED, UNLINKED = 1, 2, 3, 4
GET_STATUS, GET_DESCRIPTOR, CLASS_REQUEST = 0, 6, 0x20
PAYLOAD_BYTES = 16384
FRAME_SECONDS = 0.25
INTERVAL_100_NANOSECONDS = round(FRAME_SECONDS * 1e7)
GUID_TAIL = bytes.fromhex("00001000800000aa00389b71")


def descriptor(kind, layout, *values):
    body = struct.pack(f"<{layout}", *values)
    return bytes([len(body) + 2, kind]) + body


def configuration(fourcc, width, height):
    terminals = descriptor(0x24, "BBHBBHHHB3x", 2, 1, 0x201, 0, 0, 0, 0, 0, 3)
    terminals += descriptor(0x24, "BBHBBB", 3, 2, 0x101, 0, 1, 0)
    control = descriptor(4, "7B", 0, 0, 0, 14, 1, 0, 0)
    control += descriptor(0x24, "BHHIBB", 1, 0x100, 13 + len(terminals), 48_000_000, 1, 1) + terminals
    if fourcc == "MJPG":
        formats, frame_kind = descriptor(0x24, "5B4x", 6, 1, 1, 0, 1), 7
    else:
        guid = {"YUYV": "YUY2"}.get(fourcc, fourcc).ljust(4).encode() + GUID_TAIL
        formats, frame_kind = descriptor(0x24, "3B16sBB4x", 4, 1, 1, guid, 16, 1), 5
    rates = (10**6, 10**8, 2 * width * height, INTERVAL_100_NANOSECONDS, 1, INTERVAL_100_NANOSECONDS)
    formats += descriptor(0x24, "3BHH4IBI", frame_kind, 1, 0, width, height, *rates)
    streaming = descriptor(4, "7B", 1, 0, 1, 14, 2, 0, 0)
    streaming += descriptor(0x24, "BBH8B", 1, 1, 14 + len(formats), 0x81, 0, 2, 0, 0, 0, 1, 0) + formats
    body = descriptor(11, "6B", 0, 2, 14, 3, 0, 0) + control + streaming + descriptor(5, "BBHB", 0x81, 2, 512, 0)
    return descriptor(2, "H5B", 9 + len(body), 2, 1, 0, 0x80, 250) + body


class Camera:
    def __init__(self, link, settings):
        self.link = link
        self.does = Path(settings["does"])
        self.frames = cycle([Path(name).read_bytes() for name in settings["frames"]])
        self.waiting, self.payloads, self.frame_id, self.due = deque(), deque(), 0, 0
        vendor, product = (int(each, 16) for each in settings["usb_id"].split(":"))
        width, height = settings["size"]
        texts = (each.encode("utf-16-le") for each in ("Emulated", "Camera", settings["serial"]))
        self.descriptors = {
            0x100: descriptor(1, "H4B3H4B", 0x200, 0xEF, 2, 1, 64, vendor, product, 0x100, 1, 2, 3, 1),
            0x200: configuration(settings["format"], width, height),
            0x300: descriptor(3, "H", 0x409),
            **{0x300 + index: descriptor(3, f"{len(text)}s", text) for index, text in enumerate(texts, start=1)},
        }
        self.probe = struct.pack("<HBBI10xII", 0, 1, 1, INTERVAL_100_NANOSECONDS, 2 * width * height, PAYLOAD_BYTES)

    def run(self):
        while True:
            if select.select([self.link], [], [], 0.05)[0]:
                self.take_request()
            if self.waiting and not self.payloads and time.monotonic() >= self.due:
                self.due = time.monotonic() + FRAME_SECONDS
                self.take_picture()
            while self.waiting and self.payloads:
                self.answer(SUBMITTED, self.waiting.popleft(), data=self.payloads.popleft())

    def take_request(self):
        header = self.link.recv(48, socket.MSG_WAITALL)
        command, number, _, is_in, endpoint, to_unlink, length, setup = struct.unpack(">7I12x8s", header)
        if command == UNLINK:
            was_waiting = to_unlink in self.waiting
            self.waiting = deque(each for each in self.waiting if each != to_unlink)
            self.answer(UNLINKED, number, status=-errno.ECONNRESET * was_waiting)
        elif endpoint:
            self.waiting.append(number)
        elif is_in:
            kind, request, value = struct.unpack_from("<BBH", setup)
            standard = {GET_STATUS: bytes(2), GET_DESCRIPTOR: self.descriptors.get(value)}
            data = self.probe if kind & CLASS_REQUEST else standard.get(request)
            self.answer(SUBMITTED, number, status=0 if data else -errno.EPIPE, data=(data or b"")[:length])
        else:
            if length:
                self.link.recv(length, socket.MSG_WAITALL)
                self.payloads.clear()  # a new stream is being agreed
            self.answer(SUBMITTED, number, taken_bytes=length)

    def take_picture(self):
        does, frame, room = self.does.read_text(), next(self.frames), PAYLOAD_BYTES - 2
        if does == "hang":
            return
        frame = frame[: len(frame) // 2] if does == "cut" else frame
        self.frame_id ^= 1
        for start in range(0, len(frame), room):
            is_last, is_damaged = start + room >= len(frame), does == "damage"
            flags = 0x80 | is_damaged << 6 | is_last << 1 | self.frame_id
            self.payloads.append(bytes([2, flags]) + frame[start : start + room])

    def answer(self, command, number, *, status=0, data=b"", taken_bytes=0):
        self.link.sendall(struct.pack(">II12xiI20x", command, number, status, len(data) + taken_bytes) + data)


def main():
    settings = json.loads(Path(sys.argv[1]).read_text())
    ours, kernels = socket.socketpair()
    camera = Camera(ours, settings)
    ATTACH.write_text(f"{settings['port']} {kernels.fileno()} 1 {HIGH_SPEED}")
    camera.run()


if __name__ == "__main__":
    main()
