/* RTEMS's legacy network stack on QEMU's RealView board: a polling driver for its LAN9118. */
#define __INSIDE_RTEMS_BSD_TCPIP_STACK__
#define _KERNEL

#include <rtems/rtems_bsdnet.h>

#include <sys/param.h>

#include <sys/mbuf.h>
#include <sys/socket.h>
#include <sys/sockio.h>

#include <net/if.h>
#include <netinet/in.h>

#include <netinet/if_ether.h>
#include <string.h>

#define REGISTER(offset) (*(volatile uint32_t *)(0x4e000000 + (offset)))
#define RX_DATA REGISTER(0x00)
#define TX_DATA REGISTER(0x20)
#define RX_STATUS REGISTER(0x40)
#define TX_CONFIG REGISTER(0x70)
#define RX_FIFO_LEVELS REGISTER(0x7c)
#define MAC_COMMAND REGISTER(0xa4)
#define MAC_DATA REGISTER(0xa8)

#define TX_ON_WITHOUT_STATUS 0x6
#define TX_WHOLE_FRAME 0x3000
#define MAC_WRITE_CONTROL 0x80000001
#define MAC_SEND_AND_RECEIVE_ALL 0x4000c
#define CRC_SIZE 4

void start_network(void);

static struct arpcom card = {.ac_enaddr = {0x52, 0x54, 0, 0x12, 0x34, 0x56}};
static uint32_t frame[512];

static void transmit(struct ifnet *interface)
{
    while (interface->if_snd.ifq_head) {
        struct mbuf *packet;
        IF_DEQUEUE(&interface->if_snd, packet);
        int size = packet->m_pkthdr.len;
        m_copydata(packet, 0, size, (caddr_t)frame);
        m_freem(packet);
        TX_DATA = TX_WHOLE_FRAME | size;
        TX_DATA = size;
        for (int i = 0; i < (size + 3) / 4; i++)
            TX_DATA = frame[i];
    }
}

static void receive(void *interface)
{
    for (rtems_event_set events;; rtems_bsdnet_event_receive(RTEMS_EVENT_0, RTEMS_WAIT, 1, &events))
        while (RX_FIFO_LEVELS >> 16 & 0xff) {
            int size = (int)(RX_STATUS >> 16 & 0x7ff);
            for (int i = 0; i < (size + 3) / 4; i++)
                frame[i] = RX_DATA;
            struct ether_header header;
            memcpy(&header, frame, sizeof header);
            struct mbuf *packet =
                m_devget((char *)frame + sizeof header, size - CRC_SIZE - (int)sizeof header, 0,
                         interface, NULL);
            if (packet)
                ether_input(interface, &header, packet);
        }
}

static void bring_up(void *unused)
{
    (void)unused;
    card.ac_if.if_flags |= IFF_RUNNING;
}

static int control(struct ifnet *interface, ioctl_command_t command, caddr_t data)
{
    return command == SIOCSIFADDR ? ether_ioctl(interface, command, data) : 0;
}

static int attach(struct rtems_bsdnet_ifconfig *config, int is_attaching)
{
    (void)config;
    card.ac_if = (struct ifnet){.if_name = "lan",
                                .if_mtu = ETHERMTU,
                                .if_flags = IFF_BROADCAST | IFF_SIMPLEX,
                                .if_init = bring_up,
                                .if_ioctl = control,
                                .if_start = transmit,
                                .if_output = ether_output,
                                .if_snd.ifq_maxlen = ifqmaxlen};
    if_attach(&card.ac_if);
    ether_ifattach(&card.ac_if);
    TX_CONFIG = TX_ON_WITHOUT_STATUS;
    MAC_DATA = MAC_SEND_AND_RECEIVE_ALL;
    MAC_COMMAND = MAC_WRITE_CONTROL;
    rtems_bsdnet_newproc("LANR", 8192, receive, &card.ac_if);
    return is_attaching;
}

static struct rtems_bsdnet_ifconfig lan = {
    .name = "lan0", .attach = attach, .ip_address = "10.0.2.15", .ip_netmask = "255.255.255.0"};

struct rtems_bsdnet_config rtems_bsdnet_config = {.ifconfig = &lan};

void start_network(void)
{
    rtems_bsdnet_initialize_network();
}
