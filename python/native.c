/* contrail._native: libcontrail's tables, in capsules. _native.pyi describes the functions. */
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include <contrail/tables.h>

#define SCAN "contrail_scan"
#define BATCH "contrail_batch"
#define STREAM "arrow_array_stream"
#define GRACE_POLLS 2

static PyObject *error_class, *damage_class, *warning_class;

/* A reader's own thread may still be in a stream when Python exits, and would crash it. */
static _Atomic bool is_exiting;
static _Atomic unsigned busy_stream_count;

/*
 * A stream's reader calls us from C, where an exception has nowhere to go. So what a listener
 * raises is raised again at Python's next step in the main thread. A reader that does not return to
 * Python within a batch or two gets a failed stream.
 */
struct listening {
    bool is_in_stream;
    bool has_raised;
    unsigned grace;
    unsigned long thread; /* That opened it. Others never wait for the lock only to ask. */
};

static int raise_again(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)exception), exception);
    Py_DECREF((PyObject *)exception);
    return -1;
}

static void note_exception(struct listening *listening)
{
    listening->has_raised = true;
    if (!listening->is_in_stream)
        return;
    listening->grace = GRACE_POLLS;
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    if (Py_AddPendingCall(raise_again, exception) < 0)
        Py_DECREF(exception);
}

static void hear(void *context, bool is_damage, const char *text)
{
    struct listening *listening = context;
    if (is_exiting && listening->is_in_stream)
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    if (!listening->has_raised &&
        PyErr_WarnFormat(is_damage ? damage_class : warning_class, 2, "%s", text) < 0)
        note_exception(listening);
    PyGILState_Release(state);
}

static bool goes_on(void *context)
{
    struct listening *listening = context;
    if (is_exiting && listening->is_in_stream)
        return false;
    if (listening->has_raised)
        return listening->grace-- > 0;
    if (PyThread_get_thread_ident() != listening->thread)
        return true;
    PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0)
        note_exception(listening);
    PyGILState_Release(state);
    return !listening->has_raised || listening->is_in_stream;
}

static PyObject *fail(struct contrail_error *error)
{
    if (!PyErr_Occurred())
        PyErr_Format(error_class, "%s", contrail_error_message(error));
    contrail_error_destroy(error);
    return NULL;
}

/* The array borrows from the list, and ends with NULL. */
static void **unpack_list(PyObject *list, void *(*unpack)(PyObject *))
{
    Py_ssize_t count = PyList_Size(list);
    void **items = count < 0 ? NULL : calloc((size_t)count + 1, sizeof *items);
    for (Py_ssize_t i = 0; items && i < count; i++) {
        items[i] = unpack(PyList_GetItem(list, i));
        if (!items[i]) {
            free(items);
            return NULL;
        }
    }
    return items || PyErr_Occurred() ? items : (void **)PyErr_NoMemory();
}

static void *unpack_argument(PyObject *bytes)
{
    char *text;
    return PyBytes_AsStringAndSize(bytes, &text, NULL) < 0 ? NULL : text;
}

static void *unpack_batch(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, BATCH);
}

/* A scan, or the stream that has taken it over. */
struct listened_scan {
    struct listening listening;
    struct contrail_scan *scan;
    struct ArrowArrayStream stream;
};

static struct listened_scan *listened_scan_create(PyObject *list)
{
    void **arguments = unpack_list(list, unpack_argument);
    struct listened_scan *self = arguments ? calloc(1, sizeof *self) : NULL;
    if (self) {
        self->listening.thread = PyThread_get_thread_ident();
        self->scan = contrail_scan_open((const char *const *)arguments,
                                        &(struct contrail_listener){hear, goes_on, self});
    } else if (arguments) {
        PyErr_NoMemory();
    }
    free(arguments);
    return self;
}

static void destroy_scan(PyObject *capsule)
{
    struct listened_scan *self = PyCapsule_GetPointer(capsule, SCAN);
    contrail_scan_close(self->scan);
    free(self);
}

static PyObject *open_scan(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct listened_scan *self = listened_scan_create(arguments);
    return self ? PyCapsule_New(self, SCAN, destroy_scan) : NULL;
}

static void destroy_batch(PyObject *capsule)
{
    contrail_batch_release(unpack_batch(capsule));
}

static PyObject *next_batch(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    struct listened_scan *self = PyCapsule_GetPointer(capsule, SCAN);
    if (!self)
        return NULL;
    struct contrail_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    struct contrail_batch *batch = contrail_scan_next(self->scan, &error);
    PyEval_RestoreThread(thread);
    if (error)
        return fail(error);
    if (!batch)
        return Py_BuildValue("");
    return Py_BuildValue("sN", contrail_batch_table(batch),
                         PyCapsule_New(batch, BATCH, destroy_batch));
}

static void destroy_stream(PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static PyObject *wrap_stream(struct ArrowArrayStream stream)
{
    struct ArrowArrayStream *copy = malloc(sizeof *copy);
    if (!copy) {
        stream.release(&stream);
        return PyErr_NoMemory();
    }
    *copy = stream;
    return PyCapsule_New(copy, STREAM, destroy_stream);
}

static PyObject *stream_batches(PyObject *Py_UNUSED(module), PyObject *list)
{
    if (PyList_Size(list) == 0)
        return PyErr_Format(PyExc_ValueError, "a stream needs a batch");
    void **batches = unpack_list(list, unpack_batch);
    if (!batches)
        return NULL;
    struct ArrowArrayStream stream;
    contrail_batches_to_stream((struct contrail_batch **)batches, (size_t)PyList_Size(list),
                               &stream);
    free(batches);
    return wrap_stream(stream);
}

/* These pass each call on, so that the listener lasts as long as the stream. */
static struct ArrowArrayStream *inner(struct ArrowArrayStream *stream)
{
    return &((struct listened_scan *)stream->private_data)->stream;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    return inner(stream)->get_schema(inner(stream), schema);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    busy_stream_count++;
    int status = inner(stream)->get_next(inner(stream), array);
    busy_stream_count--;
    return status;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return inner(stream)->get_last_error(inner(stream));
}

static void release(struct ArrowArrayStream *stream)
{
    inner(stream)->release(inner(stream));
    free(stream->private_data);
    stream->release = NULL;
}

static PyObject *stream_scan(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct listened_scan *self = listened_scan_create(arguments);
    if (!self)
        return NULL;
    struct contrail_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    bool is_open = contrail_scan_to_stream(self->scan, &self->stream, &error);
    PyEval_RestoreThread(thread);
    if (!is_open) {
        free(self);
        return fail(error);
    }
    self->listening.is_in_stream = true;
    return wrap_stream(
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self});
}

static PyObject *cancel_streams(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    is_exiting = true;
    return PyBool_FromLong(busy_stream_count > 0);
}

static PyObject *ask(PyObject *Py_UNUSED(module), PyObject *parameters)
{
    int question;
    PyObject *list;
    if (!PyArg_ParseTuple(parameters, "iO", &question, &list))
        return NULL;
    void **arguments = unpack_list(list, unpack_argument);
    if (!arguments)
        return NULL;
    struct listening listening = {.thread = PyThread_get_thread_ident()};
    struct contrail_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    char *json = contrail_ask(question, (const char *const *)arguments,
                              &(struct contrail_listener){hear, goes_on, &listening}, &error);
    PyEval_RestoreThread(thread);
    free(arguments);
    if (!json)
        return fail(error);
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_Clear(); /* It was the way to end a live input. */
    PyObject *answer = PyErr_Occurred() ? NULL : PyBytes_FromString(json);
    free(json);
    return answer;
}

static bool add_class(PyObject *module, PyObject **class, const char *name, const char *meaning,
                      PyObject *base)
{
    *class = PyErr_NewExceptionWithDoc(name, meaning, base, NULL);
    return *class && PyObject_SetAttrString(module, strchr(name, '.') + 1, *class) == 0;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {
        {"open_scan", open_scan, METH_O, NULL},
        {"next_batch", next_batch, METH_O, NULL},
        {"stream_batches", stream_batches, METH_O, NULL},
        {"stream_scan", stream_scan, METH_O, NULL},
        {"cancel_streams", cancel_streams, METH_NOARGS, NULL},
        {"ask", ask, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "contrail._native",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        add_class(module, &error_class, "contrail.Error", "The work could not be done.", NULL) &&
        add_class(module, &warning_class, "contrail.TraceWarning",
                  "Events were lost, or something is in doubt.", PyExc_UserWarning) &&
        add_class(module, &damage_class, "contrail.DamageWarning",
                  "Part of the input was unreadable.", warning_class) &&
        PyModule_AddStringConstant(module, "VERSION", CONTRAIL_VERSION) == 0 &&
        PyModule_AddIntConstant(module, "STATS", CONTRAIL_STATS) == 0 &&
        PyModule_AddIntConstant(module, "CHECK", CONTRAIL_CHECK) == 0 &&
        PyModule_AddIntConstant(module, "RUNS", CONTRAIL_RUNS) == 0 &&
        PyModule_AddIntConstant(module, "CAPTURE", CONTRAIL_CAPTURE) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
