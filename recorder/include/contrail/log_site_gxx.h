/*
 * A log's description and entry for G++, which cannot put a static variable of an inline function
 * or a template into a section of our choice. The assembler lays them out instead, as a function
 * that is never called tells it to.
 */
#ifndef CONTRAIL_LOG_SITE_GXX_H
#define CONTRAIL_LOG_SITE_GXX_H

/* clang-format off */

#if CONTRAIL_DESCRIPTIONS_IN_ELF
#define CONTRAIL_LOG_SECTION_ "contrail_descriptions, \"a\""
#elif CONTRAIL_RING_PER_THREAD /* Core files leave out what is read-only. */
#define CONTRAIL_LOG_SECTION_ ".data"
#else
#define CONTRAIL_LOG_SECTION_ ".rodata.contrail_log, \"a\""
#endif
#define CONTRAIL_LOG_DESCRIBE_(lines) ".pushsection " CONTRAIL_LOG_SECTION_ "\n" lines "\n.popsection\n"

/* How to write the gate's bare symbol. Position-independent code has it only before optimising. */
#if defined(__x86_64__) || defined(__i386__)
#define CONTRAIL_LOG_SYMBOL_ "%p0"
#elif defined(__arm__) || defined(__m68k__)
#define CONTRAIL_LOG_SYMBOL_ "%c0"
#else
#define CONTRAIL_LOG_SYMBOL_ "%0"
#endif
#ifdef __PIC__
#define CONTRAIL_LOG_ENTRY_FLAGS_ "aw"
#define CONTRAIL_LOG_CONSTRAINT_ "X"
#define CONTRAIL_LOG_UNCALLED_ __attribute__((used, no_instrument_function, optimize("O0")))
#else
#define CONTRAIL_LOG_ENTRY_FLAGS_ "a"
#define CONTRAIL_LOG_CONSTRAINT_ "i"
#define CONTRAIL_LOG_UNCALLED_ __attribute__((used, no_instrument_function))
#endif

extern "C++" {
namespace { /* Each file's gates are its own, so no entry is made twice. */

template <typename Text, unsigned First, unsigned Count> struct contrail_log_bytes {
    CONTRAIL_INLINE void put()
    {
        contrail_log_bytes<Text, First, Count / 2>::put();
        contrail_log_bytes<Text, First + Count / 2, Count - Count / 2>::put();
    }
};

template <typename Text, unsigned First> struct contrail_log_bytes<Text, First, 1> {
    enum { byte = Text::at(First) & 0xff };
    CONTRAIL_INLINE void put() { __asm__ volatile(CONTRAIL_LOG_DESCRIBE_(".byte %c0") : : "n"(byte)); }
};

template <int Number, int... Codes> struct contrail_log_fields {
    CONTRAIL_INLINE void put() {}
};

template <int Number, int Code, int... Rest> struct contrail_log_fields<Number, Code, Rest...> {
    CONTRAIL_INLINE void put()
    {
        __asm__ volatile(CONTRAIL_LOG_DESCRIBE_(".byte %c0\n.asciz \"arg%c1\"") : : "n"(Code), "n"(Number));
        contrail_log_fields<Number + 1, Rest...>::put();
    }
};

template <typename Text, unsigned TextSize, int RecordSize, int... Codes> struct contrail_log_site {
    static uint32_t gate;

    CONTRAIL_LOG_UNCALLED_ static void place()
    {
        __asm__ volatile(
            CONTRAIL_LOG_DESCRIBE_(".balign 4\n7001: .4byte 7002f - 7001b + 65536 * %c3, 65536 * %c2")
            ".pushsection " CONTRAIL_EVENT_SECTION ", \"" CONTRAIL_LOG_ENTRY_FLAGS_ "\"\n"
            ".balign %c4\n.dc.a " CONTRAIL_LOG_SYMBOL_ ", 7001b\n.2byte %c1, %c2\n.balign %c4\n"
            ".popsection"
            :
            : CONTRAIL_LOG_CONSTRAINT_(&gate), "n"(RecordSize), "n"(CONTRAIL_KIND_LOG),
              "n"(CONTRAIL_DESCRIPTION_VALUES), "n"(sizeof(void *)));
        contrail_log_bytes<Text, 0, TextSize>::put();
        contrail_log_fields<1, Codes...>::put();
        __asm__ volatile(CONTRAIL_LOG_DESCRIBE_(".byte 0\n.balign 4, 0\n7002:"));
    }
};

template <typename Text, unsigned TextSize, int RecordSize, int... Codes>
uint32_t contrail_log_site<Text, TextSize, RecordSize, Codes...>::gate;

}
}

#define CONTRAIL_LOG_LIST_CODE_(number, x) , contrail_code_##number
#define CONTRAIL_LOG_DECLARE_(name, ...) \
    struct contrail_text { \
        static constexpr char at(unsigned contrail_index) \
        { \
            return (CONTRAIL_LOG_HEAD_(name, __VA_ARGS__))[contrail_index]; \
        } \
    }; \
    uint32_t &contrail_gate = contrail_log_site< \
        contrail_text, sizeof(CONTRAIL_LOG_HEAD_(name, __VA_ARGS__)), contrail_size \
        CONTRAIL_LOG_EACH_(CONTRAIL_LOG_LIST_CODE_, __VA_ARGS__)>::gate

/* clang-format on */

#endif
