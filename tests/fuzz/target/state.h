/* Goes before each of the target's files, so that all its state lies where it can be restored. */
#pragma clang section bss = "target_bss" data = "target_data"
