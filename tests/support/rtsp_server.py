"""Serves an H.264 file over RTSP on loopback, and prints the port. The system's Python runs it."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

Gst.init([])
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{sys.argv[1]}" ! qtdemux ! rtph264pay name=pay0 config-interval=1 )')
server.get_mount_points().add_factory("/room", factory)
server.attach()
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
