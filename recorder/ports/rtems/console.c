/*
 * Sharing the console line by line. write() will not do: termios lets other writers in whenever its
 * queue is full, and printk() goes around that queue.
 */
#include "output.h"

#include <rtems/bspIo.h>
#include <rtems/thread.h>

#include <termios.h>
#include <time.h>

/* A line of the application's that takes longer is a prompt or a row of dots, and we cut it. */
#define LINE_WAIT_US 100000
#define CUT_LINE_WAIT_US 2000 /* For each further piece of it. */

/* We move the terminal's column here as we cut a line. It stays beyond until the line ends. */
#define CUT_COLUMN 1024

/* printk() must get through even if the terminal has been stopped. */
#define GATE_WAIT_S 1

WRAP(rtems_putc);

static struct contrail_file_sink *file;
static rtems_termios_tty *terminal;

/* Held while a line of ours is on its way. Each of printk()'s lines passes through it first. */
static rtems_mutex gate = RTEMS_MUTEX_INITIALIZER("Contrail console");
static Thread_Control *sender;
static bool is_printk_in_line;
static bool is_printk_line_cut;
static bool is_printk_in_character;

/* ---- The side of printk(), and of the simple console driver ---- */

/* A pointer, so that a program with another output does not link the rest of this file. */
static void (*put)(char character) = __real_rtems_putc;

void __wrap_rtems_putc(char character)
{
    CONTRAIL_LOAD(put, RELAXED)(character);
}

static bool may_wait(const Thread_Control *executing)
{
    return _Thread_Dispatch_is_enabled() && _ISR_Get_level() == 0 && executing->is_preemptible &&
           !executing->is_idle;
}

static bool enter_gate(void)
{
    struct timespec deadline;
    rtems_clock_get_realtime(&deadline);
    deadline.tv_sec += GATE_WAIT_S;
    return _Mutex_Acquire_timed(&gate, &deadline) == 0;
}

static void begin_printk_line(const Thread_Control *executing)
{
    CONTRAIL_STORE(is_printk_in_character, false, RELAXED);
    bool has_entered = may_wait(executing) && enter_gate();
    CONTRAIL_STORE(is_printk_in_line, true, RELAXED);
    CONTRAIL_STORE(is_printk_in_character, true, RELAXED);
    if (has_entered)
        rtems_mutex_unlock(&gate);
}

static void put_between_lines(char character)
{
    Thread_Control *executing = _Thread_Get_executing();
    if (executing == CONTRAIL_LOAD(sender, RELAXED)) {
        __real_rtems_putc(character);
        return;
    }
    /* Both pair with cut_printk_line(): either it waits for this character, or we see the cut. */
    CONTRAIL_STORE(is_printk_in_character, true, SEQ_CST);
    if (!CONTRAIL_LOAD(is_printk_in_line, SEQ_CST))
        begin_printk_line(executing);
    __real_rtems_putc(character);
    if (character == '\n') {
        CONTRAIL_STORE(is_printk_line_cut, false, RELAXED);
        CONTRAIL_STORE(is_printk_in_line, false, RELEASE); /* Pairs with wait_for_printk(). */
    }
    CONTRAIL_STORE(is_printk_in_character, false, RELEASE);
}

/* ---- Our side ---- */

/* Returns the column at which the application's text ends. */
static int lock_terminal(void)
{
    if (!terminal)
        return 0;
    rtems_mutex_lock(&terminal->osem);
    return terminal->column;
}

static void unlock_terminal(void)
{
    if (terminal)
        rtems_mutex_unlock(&terminal->osem);
}

static bool has_patience(rtems_interval since, bool is_line_cut)
{
    uint32_t wait_us = is_line_cut ? CUT_LINE_WAIT_US : LINE_WAIT_US;
    return rtems_clock_get_ticks_since_boot() - since <= RTEMS_MICROSECONDS_TO_TICKS(wait_us);
}

static void wait_for_printk(rtems_interval since)
{
    while (CONTRAIL_LOAD(is_printk_in_line, ACQUIRE) &&
           has_patience(since, CONTRAIL_LOAD(is_printk_line_cut, RELAXED)))
        rtems_task_wake_after(1);
}

static bool is_line_start(int column)
{
    return column == 0 || column == CUT_COLUMN;
}

/* Takes the gate and the terminal, between the application's lines if it can. */
static void take_console(void)
{
    rtems_interval since = rtems_clock_get_ticks_since_boot();
    for (int last_column = 0;;) {
        rtems_mutex_lock(&gate);
        wait_for_printk(since);
        int column = lock_terminal();
        if (is_line_start(column) || !has_patience(since, column > CUT_COLUMN))
            return;
        unlock_terminal();
        rtems_mutex_unlock(&gate);
        /* A writer that is at work would be well into its next line by the next tick. */
        if (column == last_column)
            rtems_task_wake_after(1);
        last_column = column;
    }
}

static void write_line(const char *text, size_t size)
{
    if (terminal) {
        rtems_termios_puts(text, size, terminal);
        rtems_termios_puts("\r\n", 2, terminal);
        return;
    }
    for (size_t sent = 0; sent < size && !file->error;)
        sent += file->sink.write(&file->sink, text + sent, size - sent);
    file->sink.write(&file->sink, "\n", 1);
}

static void cut_printk_line(void)
{
    CONTRAIL_STORE(is_printk_line_cut, true, RELAXED);
    CONTRAIL_STORE(is_printk_in_line, false, SEQ_CST);
    /* Not for ever: its task may have been suspended. */
    rtems_interval since = rtems_clock_get_ticks_since_boot();
    while (CONTRAIL_LOAD(is_printk_in_character, SEQ_CST) && has_patience(since, false))
        rtems_task_wake_after(1);
}

static void cut_open_lines(void)
{
    bool cuts_printk = CONTRAIL_LOAD(is_printk_in_line, RELAXED);
    if (cuts_printk)
        cut_printk_line();
    bool cuts_terminal = terminal && !is_line_start(terminal->column);
    if (cuts_terminal)
        terminal->column = CUT_COLUMN;
    if (cuts_printk || cuts_terminal)
        write_line("", 0);
}

static void send_line(const char *text, size_t size)
{
    take_console();
    CONTRAIL_STORE(sender, _Thread_Get_executing(), RELAXED);
    cut_open_lines();
    write_line(text, size);
    unlock_terminal();
    if (terminal)
        tcdrain(file->descriptor);
    CONTRAIL_STORE(sender, NULL, RELAXED);
    rtems_mutex_unlock(&gate);
}

/* A drain may stop anywhere in a line. */
static struct {
    char text[sizeof CONTRAIL_LINE_PREFIX + CONTRAIL_LINE_BYTES / 3 * 4];
    size_t size;
} line;

static size_t gather(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    for (const char *next = bytes; next < (const char *)bytes + size; next++) {
        if (*next == '\n') {
            send_line(line.text, line.size);
            line.size = 0;
        } else {
            line.text[line.size++] = *next;
        }
    }
    return file->error ? 0 : size;
}

struct contrail_sink *contrail_rtems_share_console(struct contrail_file_sink *console,
                                                   rtems_termios_tty *its_terminal)
{
    file = console;
    terminal = its_terminal;
    line.size = 0;
    CONTRAIL_STORE(put, put_between_lines, RELAXED);
    static struct contrail_sink sink = {gather};
    return &sink;
}
