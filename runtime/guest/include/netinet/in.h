/* Addresses and byte order. There is no network. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#define AF_INET 2

typedef uint32_t in_addr_t;
typedef uint16_t in_port_t;

struct in_addr {
    in_addr_t s_addr;
};

static __inline__ uint32_t htonl(uint32_t __value) { return __builtin_bswap32(__value); }
static __inline__ uint32_t ntohl(uint32_t __value) { return __builtin_bswap32(__value); }
static __inline__ uint16_t htons(uint16_t __value) { return __builtin_bswap16(__value); }
static __inline__ uint16_t ntohs(uint16_t __value) { return __builtin_bswap16(__value); }
