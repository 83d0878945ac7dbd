# make BOARD=cortex-m or riscv, with DEFINES such as -DFLIGHT_RECORDER. `make run` starts QEMU with
# the UART on a TCP port: contrail print tcp://localhost:1234
BOARD ?= cortex-m
OUTPUT ?= ../../build/$(BOARD).elf
RECORDER = ../../recorder

CC_cortex-m = arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb
CC_riscv = riscv64-unknown-elf-gcc -march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany
QEMU_cortex-m = qemu-system-arm -M mps2-an386
QEMU_riscv = qemu-system-riscv64 -M virt -smp 4 -bios none

CFLAGS = -std=c11 -O2 -g -Wall -Wextra -Werror -ffreestanding -ffunction-sections -fdata-sections
INCLUDES = -I$(BOARD) -I$(RECORDER)/include -I$(RECORDER)/ports/$(BOARD)
LDFLAGS = -nostdlib -T $(BOARD)/board.ld -Wl,--gc-sections,--build-id,--no-warn-rwx-segments
SOURCES = main.c kernel.c $(wildcard $(BOARD)/*.[cS] $(RECORDER)/core/*.c) \
          $(filter-out %/files.c,$(wildcard $(RECORDER)/transports/*.c)) \
          $(if $(findstring CONTROL,$(DEFINES)),$(MAPS))
MAPS = $(wildcard $(RECORDER)/maps/*.c $(RECORDER)/maps/syntax/*.c)

.PHONY: all run

all:
	@mkdir -p $(dir $(OUTPUT))
	$(CC_$(BOARD)) $(CFLAGS) $(DEFINES) $(INCLUDES) $(SOURCES) $(LDFLAGS) -lgcc -o $(OUTPUT)

run: all
	$(QEMU_$(BOARD)) -display none -serial tcp:localhost:1234,server -kernel $(OUTPUT)
