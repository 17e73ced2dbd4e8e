import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.serial_cameras.emulators import boson_reply, sensor_frame, tau_reply
from thermotor.cameras.serial import boson, gy_mcu90640, pelco, tau


def test_pelco_example_and_a_sum_that_wraps():
    assert pelco.encode_preset_call(1, pelco.CALIBRATE_PRESET).hex(" ") == "ff 01 00 07 00 65 6d"
    assert pelco.encode_preset_call(255, 101).hex(" ") == "ff ff 00 07 00 65 6b"


@pytest.mark.parametrize(
    ("function", "data", "packet"),
    [
        (tau.Function.CALIBRATION_MODE, b"", "6E 00 00 0B 00 00 2F 4A 00 00"),
        (tau.Function.CALIBRATION_MODE, b"\0\1", "6E 00 00 0B 00 02 0F 08 00 01 10 21"),
        (tau.Function.PING, b"", "6E 00 00 00 00 00 DF BB 00 00"),
        (tau.Function.SERIAL_NUMBER, b"", "6E 00 00 04 00 00 03 7B 00 00"),
        (tau.Function.CALIBRATE, b"", "6E 00 00 0C 00 00 AA DA 00 00"),
        (tau.Function.READ_SENSOR, tau.SENSOR_TEMPERATURE, "6E 00 00 20 00 02 79 3F 00 00 00 00"),
        (tau.Function.READ_SENSOR, tau.CORE_STATUS, "6E 00 00 20 00 02 79 3F 00 11 02 10"),
    ],
)
def test_tau_examples(function, data, packet):
    assert tau.encode_request(function, data) == bytes.fromhex(packet)
    assert tau.Parser().feed(bytes.fromhex(packet)) == [(function, 0, data)]


def test_an_undocumented_tau_function_cannot_be_sent():
    with pytest.raises(ValueError, match="not a valid"):
        tau.encode_request(0x99)


@pytest.mark.parametrize(
    ("function", "sent", "answered", "data"),
    [
        (boson.Function.SENSOR_TEMPERATURE, "30 FFFFFFFF 4966", "30 00000000 017C BDCE", struct.pack(">h", 380)),
        (boson.Function.SERIAL_NUMBER, "02 FFFFFFFF 010B", "02 00000000 00016D94 3010", struct.pack(">I", 93588)),
        (boson.Function.CALIBRATE, "07 FFFFFFFF 225C", "07 00000000 BB93", b""),
    ],
)
def test_recorded_boson_exchanges(function, sent, answered, data):
    assert boson.encode(boson.Packet(1, function)) == bytes.fromhex(f"8E 00 00000001 000500{sent} AE")
    assert boson.Parser().feed(bytes.fromhex(f"8E 00 00000001 000500{answered} AE")) == [(1, function, 0, data)]


def test_boson_escapes_header_data_and_crc():
    for sequence in range(0x9E8100, 0x9E8600):
        packet = boson.Packet(sequence, 7, 0, b"\x8e\x9e\xae\x9e\x81\x9e\x91")
        assert boson.encode(packet) == boson_reply(sequence, 7, packet.data)
        assert boson.Parser().feed(boson.encode(packet)) == [packet]


def test_sensor_command_examples():
    assert gy_mcu90640.encode_stream_command().hex(" ") == "a5 35 02 dc"
    assert gy_mcu90640.encode_rate_command(4).hex(" ") == "a5 25 03 cd"
    assert gy_mcu90640.encode_rate_command(1).hex(" ") == "a5 25 01 cb"


def test_the_first_pixel_sent_is_top_right_and_frost_is_negative():
    scene = np.full((24, 32), -12.5)
    scene[0, -1] = 36.94
    assert sensor_frame(scene).startswith(bytes.fromhex("5A 5A 02 06 6E 0E"))
    emissivity_answer = bytes.fromhex("5A 5A 5F 13")
    [celsius] = gy_mcu90640.Parser().feed(emissivity_answer + sensor_frame(scene))
    np.testing.assert_allclose(celsius, scene, atol=1e-4)


#: Each codec's packet carrying a number, how to get the number back, and the most bytes that may be kept.
CODECS = {
    tau: (lambda n: tau_reply(0x20, bytes([n, 0x6E])), lambda packet: packet.data[0], tau.MAX_DATA_BYTES + 10),
    boson: (lambda n: boson_reply(n, 7, b"\xae"), lambda packet: packet.sequence, boson.MAX_PACKET_BYTES),
    gy_mcu90640: (lambda n: sensor_frame(np.full((24, 32), n)), lambda heat: heat[0, 0], gy_mcu90640.FRAME_BYTES),
}
each_codec = pytest.mark.parametrize("codec", CODECS, ids=lambda codec: codec.__name__.rpartition(".")[2])
any_cuts = st.lists(st.integers(0, 10_000), max_size=30)


def numbers_in(codec, stream, cuts):
    _, number_of, limit_bytes = CODECS[codec]
    parser, numbers = codec.Parser(), []
    for start, end in pairwise(sorted({0, len(stream), *(cut % len(stream) for cut in cuts)})):
        numbers += [number_of(packet) for packet in parser.feed(stream[start:end]) if packet is not None]
        assert len(parser.pending) <= limit_bytes
    return numbers


@each_codec
def test_bytes_may_come_one_at_a_time(codec):
    stream = CODECS[codec][0](1) + CODECS[codec][0](2)
    assert numbers_in(codec, stream, range(len(stream))) == [1, 2]


@each_codec
@given(st.lists(st.tuples(st.binary(max_size=200), st.integers(0, 255)), min_size=1, max_size=4), any_cuts)
def test_packets_are_found_between_random_bytes(codec, parts, cuts):
    stream = b"".join(noise + CODECS[codec][0](number) for noise, number in parts)
    assert numbers_in(codec, stream, cuts) == [number for _, number in parts]


@each_codec
@given(place=st.integers(0, 2000), flips=st.integers(1, 255), is_cut_short=st.booleans(), cuts=any_cuts)
def test_a_damaged_packet_costs_only_itself(codec, place, flips, is_cut_short, cuts):
    build = CODECS[codec][0]
    damaged = bytearray(build(2))
    place %= len(damaged)
    if is_cut_short:
        del damaged[place:]
    else:
        damaged[place] ^= flips
    assert numbers_in(codec, build(1) + damaged + build(3) + build(4), cuts) == [1, 3, 4]


@each_codec
@pytest.mark.parametrize("piece_bytes", [1000, 10**6])
def test_floods_of_false_starts_do_not_pile_up(codec, piece_bytes):
    build = CODECS[codec][0]
    # Zeros come before the headers: a Tau header followed by zeros is a valid packet.
    floods = [bytes(200_000), *(build(1)[:size] * 20_000 for size in (1, 4, 8)), np.random.default_rng(0).bytes(10**5)]
    stream = b"".join(floods) + build(5)
    assert numbers_in(codec, stream, range(0, len(stream), piece_bytes)) == [5]
