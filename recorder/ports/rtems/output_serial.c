/* A serial device, or the console. */
#include "output.h"

#include <rtems/bspIo.h>
#include <rtems/libio_.h>
#include <rtems/sysinit.h>

#include <fcntl.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static struct contrail_file_sink file;
static bool is_console;
static rtems_termios_tty *terminal; /* NULL for a console without termios. */

WRAP(rtems_termios_dequeue_characters);

/* A driver calls it when the UART can take more. */
int __wrap_rtems_termios_dequeue_characters(void *caller, int count)
{
    if (caller == terminal)
        contrail_rtems_hide_this_interrupt();
    return __real_rtems_termios_dequeue_characters(caller, count);
}

/* The speed stays as the BSP or the application has set it. */
static bool make_raw(int descriptor, struct termios modes)
{
    cfmakeraw(&modes);
    modes.c_iflag &= ~(tcflag_t)IXOFF;
    modes.c_cc[VMIN] = 0;
    modes.c_cc[VTIME] = 0;
    return tcsetattr(descriptor, TCSANOW, &modes) == 0;
}

static bool open_device(const void *device)
{
    is_console = strcmp(device, "/dev/console") == 0;
    int descriptor = open(device, O_RDWR);
    if (descriptor < 0)
        return false;
    struct termios modes;
    bool is_terminal = tcgetattr(descriptor, &modes) == 0;
    if (!is_console && !(is_terminal && make_raw(descriptor, modes))) {
        close(descriptor);
        return false;
    }
    terminal = is_terminal ? rtems_libio_iop(descriptor)->data1 : NULL;
    contrail_file_sink_init(&file, descriptor);
    if (is_console)
        contrail_rtems_stream_begin(contrail_rtems_share_console(&file, terminal), STREAM_CONSOLE);
    else
        contrail_rtems_stream_begin(&file.sink, STREAM_SERIAL);
    return true;
}

/* A polling driver gives one byte to each read. */
static void receive(void)
{
    uint8_t bytes[64];
    for (int i = 0; i < CONTRAIL_REQUEST_SIZE; i++) {
        ssize_t size = read(file.descriptor, bytes, sizeof bytes);
        if (size <= 0)
            return;
        contrail_rtems_stream_receive(bytes, (size_t)size);
    }
}

static bool take_turn(void)
{
    /* The console's input is the application's. */
    if (!is_console)
        receive();
    return contrail_rtems_stream_take_turn() && !file.error;
}

static void close_device(void)
{
    tcdrain(file.descriptor);
    close(file.descriptor);
}

rtems_status_code contrail_rtems_stream_serial(const char *device, rtems_task_priority priority)
{
    static const struct output serial = {"serial",     open_device,
                                         take_turn,    contrail_rtems_stream_flush,
                                         close_device, .is_slow = true};
    return contrail_rtems_start_output(&serial, device, priority);
}

#ifdef CONTRAIL_RTEMS_SERIAL

static void contrail_rtems_start_serial(void)
{
    rtems_status_code status =
        contrail_rtems_stream_serial(CONTRAIL_RTEMS_SERIAL, CONTRAIL_RTEMS_LOWEST_PRIORITY);
    if (status != RTEMS_SUCCESSFUL)
        printk("contrail: cannot stream to %s (%s): it needs the device, a file descriptor and a "
               "task in the configuration\n",
               CONTRAIL_RTEMS_SERIAL, rtems_status_text(status));
}

RTEMS_SYSINIT_ITEM(contrail_rtems_start_serial, RTEMS_SYSINIT_LAST, RTEMS_SYSINIT_ORDER_LAST);

#endif
