# make RTEMS_PREFIX=/opt/rtems/6 BSP=sparc-rtems6-leon3
# BSP names a file in $(RTEMS_PREFIX)/lib/pkgconfig. With TRACE= the program is not traced.
TRACE ?= contrail link --rtems --
VPATH = $(dir $(firstword $(MAKEFILE_LIST)))

bsp = $(shell PKG_CONFIG_PATH=$(RTEMS_PREFIX)/lib/pkgconfig pkg-config $(1) $(BSP))
CC = $(RTEMS_PREFIX)/bin/$(call bsp,--variable=RTEMS_ARCH)-rtems$(call bsp,--variable=RTEMS_MAJOR)-gcc
CFLAGS = $(call bsp,--cflags) -O2 -g -Wall -Wextra -ffunction-sections -fdata-sections

flight.exe: flight.o report.o
	$(TRACE) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call bsp,--libs)

flight.o report.o: flight.h
