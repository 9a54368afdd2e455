"""A Motion JPEG camera on loopback."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2


@contextmanager
def motion_jpeg(images, step_s):
    """Gives its host and port. Each visit to /cam gets all of `images()`, bytes as they are, and then it hangs up."""

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/cam"):
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            with suppress(ConnectionError):
                for image in images():
                    jpeg = image if isinstance(image, bytes) else cv2.imencode(".jpg", image)[1].tobytes()
                    self.wfile.write(
                        b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                    )
                    time.sleep(step_s)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
