// NVVM's `vprintf`, whose values lie in a buffer, each at its natural alignment.
#include <string.h>

#include "format.h"

#ifdef __LP64__
enum { MOST_VALUES = 32 };

int __trilane_packed_printf(const char *format, const char *packed) {
    uint64_t slots[MOST_VALUES] = {0};
    int count = 0;
    for (const char *at = format; (at = strchr(at, '%')) && *++at; at += *at != 0) {
        for (bool is_last = false; !is_last && *at != '%';) {
            at += strspn(at, FLAG_CHARACTERS "123456789.");
            is_last = *at != '*';
            size_t size = is_last ? read_size(&at) : (at++, 4);
            size = size == 8 || (is_last && strchr("aAeEfFgGnps", *at)) ? 8 : 4;
            if (count == MOST_VALUES) __trilane_fail("printf in a kernel takes at most 32 values\n");
            packed += -(uintptr_t)packed % size;
            memcpy(&slots[count++], packed, size);
            packed += size;
        }
    }
    // A list with no registers left reads its values from memory.
    va_list values = {{.gp_offset = 48, .fp_offset = 176, .overflow_arg_area = slots}};
    vfprintf(stdout, format, values);
    return count;
}
#endif
