/* Every way in which a call can end, or be looked at from within. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#define APART extern "C" __attribute__((noinline, noclone))

struct Guard {
    ~Guard()
    {
        puts("unwound");
    }
};
struct Big {
    int values[9];
};

static volatile int sink;
static jmp_buf place;
static ucontext_t outer, inner;

APART int t_throw(int x)
{
    if (x > 0)
        throw x;
    return x;
}
APART int t_tail(int x)
{
    return t_throw(x + 1);
}
APART int t_guarded(int x)
{
    Guard guard;
    return t_tail(x) + 1;
}

APART void t_jump(int depth)
{
    if (depth == 0)
        longjmp(place, 1);
    if (depth > 0)
        t_jump(depth - 1);
    sink++;
}

APART int t_odd(unsigned n);
APART int t_even(unsigned n)
{
    return n ? t_odd(n - 1) : 1;
}
APART int t_odd(unsigned n)
{
    return n ? t_even(n - 1) : 0;
}

APART double t_sum(int count, ...)
{
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count-- > 0)
        sum += va_arg(list, double) * va_arg(list, int);
    va_end(list);
    return sum;
}

APART Big t_big(int x)
{
    return Big{{x, 2, 3, 4, 5, 6, 7, 8, x + sink}};
}
APART void t_handler(int number)
{
    sink += number == SIGUSR1;
}

static _Unwind_Reason_Code find(_Unwind_Context *context, void *wanted)
{
    uintptr_t *function = static_cast<uintptr_t *>(wanted);
    if ((_Unwind_GetIP(context) & ~1UL) == (*function & ~1UL))
        *function = 0;
    return _URC_NO_REASON;
}
APART int t_sees(uintptr_t address)
{
    _Unwind_Backtrace(find, &address);
    return address == 0;
}
APART int t_between(uintptr_t address)
{
    return t_sees(address) + sink * 0;
}
APART int uses_return_address()
{
    return t_between((uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0))) + 1;
}

APART void t_sleep()
{
    for (;;)
        pause();
}
APART void *t_thread(void *)
{
    Guard guard;
    t_sleep();
    return nullptr;
}

APART void t_yield(ucontext_t *from, ucontext_t *to)
{
    sink += swapcontext(from, to);
}
APART void t_coroutine()
{
    t_yield(&inner, &outer);
}

int main()
{
    try {
        t_guarded(4);
    } catch (int thrown) {
        printf("caught %d\n", thrown);
    }
    for (volatile int i = 0; i < 3000; i++)
        if (!setjmp(place))
            t_jump(i % 3);
    printf("%d %d\n", t_even(20001), t_big(7).values[8]);
    printf("%g\n", t_sum(10, .5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5, 9,
                         9.5, 10));
    signal(SIGUSR1, t_handler);
    raise(SIGUSR1);
    printf("%d %d\n", sink, uses_return_address());

    pthread_t thread;
    pthread_create(&thread, nullptr, t_thread, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);

    static char stack[1 << 16];
    getcontext(&inner);
    inner.uc_stack = {stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, t_coroutine, 0);
    t_yield(&outer, &inner);
    t_yield(&outer, &inner);
    puts("done");
}
