/* Addresses and byte order. There is no network, so a program that reaches a call for one does not link. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#define AF_INET 2
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define SOL_SOCKET 1
#define SO_REUSEADDR 2
#define IPPROTO_IP 0
#define IP_MULTICAST_TTL 33
#define IP_MULTICAST_LOOP 34
#define INADDR_ANY 0

typedef uint32_t in_addr_t;
typedef uint16_t in_port_t;

struct in_addr {
    in_addr_t s_addr;
};

struct sockaddr {
    unsigned short sa_family;
    char sa_data[14];
};

struct sockaddr_in {
    unsigned short sin_family;
    in_port_t sin_port;
    struct in_addr sin_addr;
    char sin_zero[8];
};

static __inline__ uint32_t htonl(uint32_t __value) { return __builtin_bswap32(__value); }
static __inline__ uint32_t ntohl(uint32_t __value) { return __builtin_bswap32(__value); }
static __inline__ uint16_t htons(uint16_t __value) { return __builtin_bswap16(__value); }
static __inline__ uint16_t ntohs(uint16_t __value) { return __builtin_bswap16(__value); }
