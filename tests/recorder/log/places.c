/* Logs from each kind of place and of each kind of type. It is C and C++, and has two halves. */
#include <contrail/log.h>

#ifdef __cplusplus
inline void from_inline(int half)
{
    CONTRAIL_LOG("inline %d", half);
}

template <typename T> struct holder {
    void show(T value) const
    {
        [&] { CONTRAIL_LOG("template %d of %d bytes", value, static_cast<int>(sizeof value)); }();
    }
};
#else
static inline void from_inline(int half)
{
    CONTRAIL_LOG("inline %d", half);
}
#endif

void second_half(void);

#ifdef SECOND_HALF

void second_half(void)
{
    from_inline(2);
}

#else

enum colour {
    RED,
    GREEN
};

int main(void)
{
    from_inline(1);
    second_half();
    struct {
        int small : 3;
        unsigned long long wide : 40;
    } bits = {-2, 1ULL << 39};
    const unsigned char name[] = "abc";
    volatile short level = -5;
    float ratio = 0.5F;
    CONTRAIL_LOG_WARNING("%d %llu %s %d %.1f %d %d\n", bits.small, (unsigned long long)bits.wide,
                         name, level, ratio, GREEN, (bool)level);
    /* Reading either would crash. */
    CONTRAIL_LOG_ERROR("%p [%.*s] 100%%", (char *)16, 0, (char *)16);
    int count = 0;
    CONTRAIL_LOG_DEBUG("counted %d", ++count);
    CONTRAIL_LOG("{none}");
#ifdef __cplusplus
    holder<char>().show(7);
    holder<int>().show(8);
#endif
    return count != 1;
}

#endif
