/*
 * The symbols that the wrappers' C and assembly share. A partial link leaves its own copies in its
 * output, so there they get a suffix.
 */
#ifndef CONTRAIL_LINK_SYMBOLS_H
#define CONTRAIL_LINK_SYMBOLS_H

#ifdef CONTRAIL_MODULE
#define CONTRAIL_JOIN_(name, module) name##_##module
#define CONTRAIL_JOIN(name, module) CONTRAIL_JOIN_(name, module)
#define contrail_enter CONTRAIL_JOIN(contrail_enter, CONTRAIL_MODULE)
#define contrail_leave CONTRAIL_JOIN(contrail_leave, CONTRAIL_MODULE)
#define contrail_unwind CONTRAIL_JOIN(contrail_unwind, CONTRAIL_MODULE)
#define contrail_sites CONTRAIL_JOIN(contrail_sites, CONTRAIL_MODULE)
#define contrail_returns CONTRAIL_JOIN(contrail_returns, CONTRAIL_MODULE)
#define contrail_save_floats CONTRAIL_JOIN(contrail_save_floats, CONTRAIL_MODULE)
#define contrail_restore_floats CONTRAIL_JOIN(contrail_restore_floats, CONTRAIL_MODULE)
#endif

/* A return stub's size, and the return address that leads to it, from its start. */
#if defined(__x86_64__)
#define CONTRAIL_STUB_SIZE 16
#define CONTRAIL_STUB_BIAS 8
#elif defined(__sparc__)
#define CONTRAIL_STUB_SIZE 16
#define CONTRAIL_STUB_BIAS (-8)
#else
#define CONTRAIL_STUB_SIZE 8
#define CONTRAIL_STUB_BIAS 0
#endif

/* Of struct contrail_site. */
#ifdef __x86_64__
#define CONTRAIL_SITE_SIZE 32
#else
#define CONTRAIL_SITE_SIZE (3 * __SIZEOF_POINTER__)
#endif

/* What contrail_save_floats() may store. The C is compiled as if there were no such registers. */
#if defined(__x86_64__)
#define CONTRAIL_FLOAT_BYTES 256
#elif defined(__aarch64__)
#define CONTRAIL_FLOAT_BYTES 512
#elif defined(__arm__) && __ARM_ARCH_PROFILE != 'M'
#define CONTRAIL_FLOAT_BYTES 192
#elif defined(__riscv_flen)
#define CONTRAIL_FLOAT_BYTES 160
#else
#define CONTRAIL_FLOAT_BYTES 64
#endif

#endif
