"""A real RTSP server, and a real encoder that feeds it pictures."""

import json

from tests.programs import HOST, Program, is_listening

PASSWORD = "p@ss(w0rd)&$#!*"


class MediaMtx(Program):
    def __init__(self, folder):
        super().__init__(folder, "mediamtx")

    def start(self):
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        config = self.folder / "mediamtx.yml"
        settings = {"rtspAddress": f"{HOST}:{self.port}", "rtspTransports": ["tcp"], "authInternalUsers": users}
        others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        config.write_text(json.dumps(settings | others | {"paths": {"motor": {}}}))
        self.launch("mediamtx", config).wait_until(lambda: is_listening(self.port))
        return self


class Ffmpeg(Program):
    def __init__(self, folder):
        super().__init__(folder, "ffmpeg")

    def stream(self, pictures, server):
        source = ["-nostdin", "-re", "-loop", 1, "-pattern_type", "glob", "-i", pictures / "*.bmp"]
        codec = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-pix_fmt", "yuv420p", "-g", 10]
        target = ["-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://{HOST}:{server.port}/motor"]
        return self.launch("ffmpeg", *source, *codec, *target)
