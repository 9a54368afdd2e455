/* Preloaded, this makes /dev/video42 a V4L2 camera: 320x240 YUYV at 30 frames a second, whatever is asked of it.
   It is unplugged while the file named by UNPLUGGED exists. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 240, BYTES = 2 * WIDTH * HEIGHT, SLOT = 1 << 18, SLOTS = 4 };
static int camera = -1, owner, sequence;

static int unplugged(void) { return access(getenv("UNPLUGGED"), F_OK) == 0; }

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    if (strcmp(path, "/dev/video42")) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (unplugged()) return errno = ENOENT, -1;
    static unsigned char memory[SLOTS * SLOT];
    memset(memory, 128, sizeof memory);
    owner = getpid();
    camera = memfd_create("camera", 0);
    return write(camera, memory, sizeof memory) > 0 ? camera : -1;
}
int open64(const char *, int, ...) __attribute__((alias("open")));

int close(int file) {
    if (file == camera && getpid() == owner) camera = -1; /* A vforked child shares these variables. */
    return syscall(SYS_close, file);
}

int ioctl(int file, unsigned long request, void *data) {
    if (file != camera) return syscall(SYS_ioctl, file, request, data);
    struct v4l2_buffer *buffer = data;
    struct timespec now;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_FMT: case VIDIOC_S_FMT:
        ((struct v4l2_format *)data)->fmt.pix =
            (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE, 2 * WIDTH, BYTES};
        return 0;
    case VIDIOC_G_PARM: case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)data)->parm.capture.timeperframe = (struct v4l2_fract){1, 30};
        return 0;
    case VIDIOC_DQBUF:
        if (unplugged()) return errno = ENODEV, -1;
        usleep(33333);
        clock_gettime(CLOCK_MONOTONIC, &now);
        buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
        buffer->index = sequence++ % SLOTS;
        buffer->bytesused = BYTES;
        /* fall through */
    case VIDIOC_QUERYBUF:
        buffer->length = BYTES;
        buffer->m.offset = buffer->index * SLOT;
        return 0;
    case VIDIOC_REQBUFS: case VIDIOC_QBUF: case VIDIOC_STREAMON: case VIDIOC_STREAMOFF:
        return 0;
    }
    return errno = EINVAL, -1;
}
